#include "specular/environment.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "reflection/octahedral.hpp"

namespace vrecon::specular {
namespace {

using Vec4 = Eigen::Vector4f;
using Map = Image<Vec4>;

constexpr int kFinestSide = 768, kLevels = 8;
constexpr float kFinestBlurRad = 0.003f;  // Each level has twice the blur of the one before.

Vec2 node_at(const Map& map, const Vec2& p) { return (p + Vec2::Ones()) * (0.5f * float(map.width - 1)); }

Vec4 look_up(const Map& map, const Vec3& direction) {
  const Vec2 at = node_at(map, to_octahedral(direction));
  return bilinear(map, at.x(), at.y());
}

/// Fills a map with the mean of `value(direction)` over each node and a ring around it.
template <class Value>
Map filter(int side, float ring_rad, int ring_taps, const Value& value) {
  Map map(side + 1, side + 1, Vec4::Zero());
  std::vector<Vec2> taps = {Vec2::Zero()};
  for (int i = 0; i < ring_taps; ++i) {
    taps.emplace_back(Eigen::Rotation2Df(2 * kPi * float(i) / float(ring_taps)) * Vec2(ring_rad, 0));
  }
  parallel_for(map.height, [&](std::int64_t y) {
    for (int x = 0; x < map.width; ++x) {
      const Vec3 middle = from_octahedral(Vec2(float(x), float(y)) * (2 / float(side)) - Vec2::Ones());
      const Vec3 across = middle.unitOrthogonal(), along = middle.cross(across);
      for (const Vec2& tap : taps) map(x, int(y)) += value(middle + tap.x() * across + tap.y() * along);
      map(x, int(y)) /= float(taps.size());
    }
  });
  return map;
}

std::vector<Map> pyramid_on(Map finest) {
  std::vector<Map> levels;
  levels.push_back(std::move(finest));
  for (int level = 1; level < kLevels; ++level) {
    const Map& sharper = levels.back();
    levels.push_back(filter(std::max(kFinestSide >> level, 24), 1.15f * kFinestBlurRad * float(1 << level), 8,
                            [&](const Vec3& direction) { return look_up(sharper, direction); }));
  }
  return levels;
}

/// The sharper of the two levels about this blur, and the other's share.
std::pair<int, float> level_of(float blur_rad) {
  const float level = clamp(std::log2(blur_rad / kFinestBlurRad), 0, kLevels - 1.001f);
  return {int(level), level - float(int(level))};
}

Image<Vec3> halved(const Image<Vec3>& image) {
  Image<Vec3> half(image.width / 2, image.height / 2, Vec3::Zero());
  const float step = float(image.width) / float(half.width), down = float(image.height) / float(half.height);
  for (int y = 0; y < half.height; ++y) {
    for (int x = 0; x < half.width; ++x) {
      half(x, y) = bilinear(image, (float(x) + 0.5f) * step - 0.5f, (float(y) + 0.5f) * down - 0.5f);
    }
  }
  return half;
}

Map unfold(const Image<Vec3>& panorama) {
  if (panorama.width > 2 * kFinestSide) return unfold(halved(panorama));
  return filter(kFinestSide, 0, 0,
                [&](const Vec3& direction) -> Vec4 { return look_up_panorama(panorama, direction).homogeneous(); });
}

}  // namespace

Environment::Environment(const Image<Vec3>& panorama) {
  if (panorama.empty() || std::abs(panorama.width - 2 * panorama.height) > 1 + panorama.width / 100) {
    throw Error("the panorama is {} x {}; expected an equirectangular one, twice as wide as it is high", panorama.width,
                panorama.height);
  }
  Map light = unfold(panorama);
  std::vector<float> brightness;
  for (const Vec4& node : light.pixels) {
    if (node.head<3>().mean() > 0) brightness.push_back(node.head<3>().mean());
  }
  if (brightness.empty()) throw Error("the panorama is all black; expected the object's surroundings");
  unit_ = 3 * quantile(brightness, 0.7f);

  Map tones = light;
  for (std::size_t i = 0; i < light.pixels.size(); ++i) {
    light.pixels[i] = (light.pixels[i] / unit_).cwiseMin(kBrightest);
    const Vec3 tone = tone_of(light.pixels[i].head<3>());
    tones.pixels[i] << tone, tone.squaredNorm();
  }
  blurred_light_ = pyramid_on(std::move(light));
  blurred_tones_ = pyramid_on(std::move(tones));
  for (Map& map : blurred_light_) {
    for (Vec4& node : map.pixels) node.head<3>() = tone_of(node.head<3>());
  }
}

Environment::Sample Environment::sample(const Vec3& direction, float blur_rad) const {
  const Vec2 p = to_octahedral(direction);
  const auto [level, share] = level_of(blur_rad);
  Vec4 tone = Vec4::Zero();
  Eigen::Matrix<float, 4, 2> slope = Eigen::Matrix<float, 4, 2>::Zero();
  for (const auto& [map, weight] :
       {std::pair{&blurred_light_[level], 1 - share}, std::pair{&blurred_light_[level + 1], share}}) {
    const Vec2 at = node_at(*map, p);
    const auto last = float(map->width - 2);
    const int x = int(clamp(at.x(), 0, last)), y = int(clamp(at.y(), 0, last));
    const float across = at.x() - float(x), down = at.y() - float(y), scale = weight * 0.5f * (last + 1);
    const Vec4 upper_step = (*map)(x + 1, y) - (*map)(x, y), lower_step = (*map)(x + 1, y + 1) - (*map)(x, y + 1);
    const Vec4 upper = (*map)(x, y) + across * upper_step, lower = (*map)(x, y + 1) + across * lower_step;
    tone += weight * (upper + down * (lower - upper));
    slope.col(0) += scale * (upper_step + down * (lower_step - upper_step));
    slope.col(1) += scale * (lower - upper);
  }
  return {tone.head<3>(), slope.topRows<3>() * octahedral_slope(direction)};
}

Eigen::Vector4f Environment::spread(const Vec3& direction, float blur_rad) const {
  const auto [level, share] = level_of(blur_rad);
  Vec4 mean =
      (1 - share) * look_up(blurred_tones_[level], direction) + share * look_up(blurred_tones_[level + 1], direction);
  mean.w() = std::max(0.0f, mean.w() - mean.head<3>().squaredNorm());
  return mean;
}

Image<std::uint32_t> Environment::pack(const Placement& placement, float blur_rad) const {
  const int side = int(clamp(5 / blur_rad, 32, kFinestSide));
  Image<std::uint32_t> packed(side, side);
  parallel_for(std::ssize(packed.pixels), [&](std::int64_t cell) {
    Vec4 values = spread(placement.panorama_from_world * cell_direction(int(cell), side), blur_rad);
    values.w() = std::sqrt(values.w());
    for (int i = 3; i >= 0; --i)
      packed.pixels[cell] = packed.pixels[cell] << 8U | std::uint32_t(round_int(255 * clamp(values[i], 0, 1)));
  });
  return packed;
}

}  // namespace vrecon::specular
