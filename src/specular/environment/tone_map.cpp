#include "specular/environment/tone_map.hpp"

namespace vrecon::specular {
namespace {

/// Adds up the nodes on the map's border that stand for the same direction.
SphereMap with_border_joined(const SphereMap& map) {
  SphereMap joined = map;
  const int last = map.width - 1;
  for (int i = 0; i <= last; ++i) {
    for (const int edge : {0, last}) {
      joined(i, edge) += map(last - i, edge);
      joined(edge, i) += map(edge, last - i);
    }
  }
  return joined;
}

/// Returns the mean of the samples about each node, given their weighted sums and their weights.
SphereMap pull_push(const SphereMap& sums, const SphereMap& weights) {
  constexpr int kTopSide = 4;
  constexpr float kRingPerCell = 3;  // The ring's radius in radians, times the side of the map that it filters.
  constexpr float kCellsPerParent = 4;
  const int side = sums.width - 1;
  SphereMap wider(2, 2, Vec4::Zero());
  if (side > kTopSide) {
    const auto pull = [&](const SphereMap& map) {
      SphereMap parent = ring_filtered(map, side / 2, kRingPerCell / float(side));
      for (Vec4& node : parent.pixels) node *= kCellsPerParent;
      return parent;
    };
    wider = pull_push(pull(sums), pull(weights));
  } else {
    Vec4 sum = Vec4::Zero();
    float weight = 1e-9f;  // It starts just above 0, in case there are no samples.
    for (const Vec4& node : sums.pixels) sum += node;
    for (const Vec4& node : weights.pixels) weight += node.x();
    std::ranges::fill(wider.pixels, sum / weight);
  }
  return make_map(side, [&](const Vec3& direction) -> Vec4 {
    return (look_up(sums, direction) + look_up(wider, direction)) / (look_up(weights, direction).x() + 1);
  });
}

}  // namespace

SphereMap ring_filtered(const SphereMap& map, int side, float radius_rad) {
  constexpr int kTaps = 6;
  std::array<Vec2, kTaps> taps;
  for (int i = 0; i < kTaps; ++i) taps[i] = Eigen::Rotation2Df(2 * kPi * float(i) / kTaps) * Vec2(radius_rad, 0);
  return make_map(side, [&](const Vec3& center) -> Vec4 {
    const Vec3 tangent = center.unitOrthogonal();
    const Vec3 bitangent = center.cross(tangent);
    Vec4 sum = look_up(map, center);
    for (const Vec2& tap : taps) sum += look_up(map, center + tap.x() * tangent + tap.y() * bitangent);
    return sum / (kTaps + 1);
  });
}

ToneAccumulator::ToneAccumulator(int side) : moments_(side + 1, side + 1, Vec4::Zero()), weights_(moments_) {}

void ToneAccumulator::add(const Vec3& direction, const Vec4& tone, float weight) {
  const Vec2 pixel = to_map_pixels(moments_, to_octahedral(direction));
  const auto last_cell = float(moments_.width - 2);
  const int left = int(clamp(pixel.x(), 0, last_cell));
  const int top = int(clamp(pixel.y(), 0, last_cell));
  const Vec4 moments = padded(tone.head<3>(), tone.head<3>().squaredNorm());
  for (const int y : {top, top + 1}) {
    for (const int x : {left, left + 1}) {
      const float share = weight * (1 - std::abs(pixel.x() - float(x))) * (1 - std::abs(pixel.y() - float(y)));
      moments_(x, y) += share * moments;
      weights_(x, y).array() += share;
    }
  }
}

ToneMap ToneAccumulator::interpolate() const {
  const SphereMap weights = with_border_joined(weights_);
  ToneMap map = pull_push(with_border_joined(moments_), weights);
  for (std::size_t i = 0; i < map.pixels.size(); ++i) {
    Vec4& node = map.pixels[i];
    const float scatter = std::max(0.0f, node.w() - node.head<3>().squaredNorm());
    node.w() = std::lerp(scatter, kUnknownVariance, 1 / square(1 + weights.pixels[i].x()));
  }
  return map;
}

ToneMap merge(const ToneMap& sharp, const ToneMap& smooth) {
  // The smooth map lacks fine detail, however well its samples agree.
  constexpr float kDetailVariance = 5e-4f;
  const float scale = float(smooth.width - 1) / float(sharp.width - 1);
  ToneMap merged = sharp;
  quick_for(merged.height, [&](std::int64_t y) {
    for (int x = 0; x < merged.width; ++x) {
      Vec4& node = merged(x, int(y));
      const Vec4 other = bilinear(smooth, scale * float(x), scale * float(y)) + Vec4(0, 0, 0, kDetailVariance);
      // The weights are the squares of the inverse variances, so that the worse map does not blur the better one.
      const float share = node.w() < kUnknownVariance ? square(node.w()) / (square(node.w()) + square(other.w())) : 1;
      node += share * (other - node);
    }
  });
  return merged;
}

}  // namespace vrecon::specular
