#include "specular/environment/stitching.hpp"

#include "geometry/fibonacci.hpp"

namespace vrecon::specular {
namespace {

/// The cells of a map are this many radians across, divided by its side.
constexpr float kCellTimesSide = 3.5f;

/// Averages what several photos show at one node.
class NodeBlend {
 public:
  void add(const Vec4& tone, float variance, float weight) {
    weight /= variance;
    sum_ += weight * tone;
    squares_ += weight * tone.squaredNorm();
    weight_ += weight;
    min_variance_ = std::min(min_variance_, variance);
    ++count_;
  }

  Vec4 result() const {
    if (count_ == 0) return {0, 0, 0, kUnknownVariance};
    const Vec4 mean = sum_ / weight_;
    const float scatter = std::max(0.0f, squares_ / weight_ - mean.squaredNorm());
    return padded(mean.head<3>(), std::min(min_variance_ + scatter / std::sqrt(float(count_)), kUnknownVariance));
  }

 private:
  Vec4 sum_ = Vec4::Zero();
  float squares_ = 0;
  float weight_ = 0;
  float min_variance_ = kUnknownVariance;
  int count_ = 0;
};

/// Adds what a background shows along a ray, if anything. `variance` is the squared error that misplacing it may cause.
void blend_in(const Stitcher& stitcher, std::size_t index, const Vec3& ray, int level, float variance, float weight,
              NodeBlend& blend) {
  constexpr float kNoiseVariance = 2e-5f;
  constexpr float kClippedVariance = 0.01f;  // A clipped value is only a lower bound, so any other photo knows better.
  const Background& background = stitcher.backgrounds[index];
  const std::optional<Vec3> value = background.along(ray, level);
  if (!value) return;
  const Vec3 light = stitcher.tone_curve.light_at(*value, background.white()).cwiseQuotient(stitcher.exposures[index]);
  const auto clipped_channels = float((value->array() > kClippedShare * background.white()).count());
  blend.add(tone_of(padded(light.cwiseMin(stitcher.environment.max_light))),
            kNoiseVariance + variance + clipped_channels * kClippedVariance, weight);
}

}  // namespace

ToneMap Stitcher::stitch_panorama(int side) const {
  // A room is no sphere. That misplaces a ray by a part of its parallax, and this is the error in tone for a parallax
  // of one radian.
  constexpr float kErrorPerParallax = 0.4f;
  const Placement& placement = environment.placement;
  std::vector<int> levels;
  for (const Background& background : backgrounds)
    levels.push_back(background.level_for(kCellTimesSide / float(side) / 2));
  return make_map(side, [&](const Vec3& in_panorama) {
    const Vec3 direction = placement.panorama_from_world.transpose() * in_panorama;
    NodeBlend blend;
    for (std::size_t i = 0; i < backgrounds.size(); ++i) {
      const auto ray = ray_to_sphere(backgrounds[i], direction, placement.inverse_radius, environment.table);
      if (!ray) continue;
      const float variance = square(kErrorPerParallax) * (*ray - direction).squaredNorm();
      blend_in(*this, i, *ray, levels[i], variance, /*weight=*/1, blend);
    }
    return blend.result();
  });
}

ToneMap Stitcher::stitch_table(const Table& table, float object_radius) const {
  constexpr float kGrowth = 1.1f;  // The picture goes on a little past the outline, so that blurring finds no gap.
  return fill_unknown(make_map(kFinestSide, [&](const Vec3& in_picture) {
    NodeBlend blend;
    const Vec3 direction = table.axes * in_picture;
    const std::optional<float> distance = table.distance_along(table.eye, direction, kGrowth);
    if (!distance) return blend.result();
    const Vec3 point = table.eye + *distance * direction;
    for (std::size_t i = 0; i < backgrounds.size(); ++i) {
      const Vec3 offset = point - backgrounds[i].center();
      if (!backgrounds[i].may_show(offset)) continue;
      // A photo counts by the square of the number of pixels that it has on a patch of the table.
      const Vec3 ray = offset.normalized();
      const float density = -ray.dot(table.up()) * square(object_radius) / offset.squaredNorm();
      if (density > 0) blend_in(*this, i, ray, /*level=*/0, /*variance=*/0, square(density), blend);
    }
    return blend.result();
  }));
}

std::vector<Vec3> sphere_directions() {
  constexpr int kCount = 8000;
  std::vector<Vec3> directions(kCount);
  for (int i = 0; i < kCount; ++i) directions[i] = fibonacci_direction(i, kCount);
  return directions;
}

SphereEstimate estimate_sphere(std::span<const Background> backgrounds, const std::optional<Table>& table,
                               float max_inverse_radius) {
  constexpr int kSteps = 24;
  constexpr float kWidthRad = 0.02f;
  // A finite radius must leave at most this share of an infinite one's mismatch.
  constexpr float kMaxShareLeft = 0.85f;
  const std::vector<Vec3> points = sphere_directions();
  // The steps are smallest near 0, where most rooms are.
  const auto inverse_radius_at = [&](std::int64_t step) { return max_inverse_radius * square(float(step) / kSteps); };
  Eigen::Array<float, kSteps, 1> mismatches;
  parallel_for(kSteps, [&](std::int64_t step) {
    const std::vector<BackgroundSample> samples =
        sample_sphere(backgrounds, points, inverse_radius_at(step), table, kWidthRad);
    mismatches[step] = measure_disagreement(samples, int(points.size()), int(backgrounds.size())).mismatch;
  });
  int best = 0;
  const float least = mismatches.minCoeff(&best);
  return {.inverse_radius = least < kMaxShareLeft * mismatches[0] ? inverse_radius_at(best) : 0, .mismatch = least};
}

ToneMap fill_unknown(const ToneMap& map) {
  constexpr int kSide = 64;
  constexpr int kSamples = 40000;
  ToneAccumulator accumulator(kSide);
  for (int i = 0; i < kSamples; ++i) {
    const Vec3 direction = fibonacci_direction(i, kSamples);
    const Vec2 pixel = to_map_pixels(map, to_octahedral(direction));
    const Vec4& node = map(round_int(pixel.x()), round_int(pixel.y()));
    if (node.w() < kUnknownVariance) accumulator.add(direction, node, /*weight=*/1);
  }
  return merge(map, accumulator.interpolate());
}

}  // namespace vrecon::specular
