#include <bit>
#include <vrecon/core/error.hpp>
#include <vrecon/specular/environment_map.hpp>

#include "core/statistics.hpp"
#include "specular/environment/bilinear_gradient.hpp"
#include "specular/environment/tone_map.hpp"

namespace vrecon::specular {
namespace {

/// A map's own blur, in radians, is this divided by its side.
constexpr float kBlurTimesSide = 2.3f;
constexpr int kCoarsestSide = 24;

/// Each level of a pyramid has twice the blur of the one before, and half its cells a side.
std::vector<SphereMap> build_pyramid(SphereMap finest) {
  // A ring of this many times a level's blur brings the level before it to about that blur.
  constexpr float kRingRadiusPerBlur = 1.17f;
  constexpr float kMaxBlurRad = 0.5f;
  const float finest_blur_rad = kBlurTimesSide / float(finest.width - 1);
  std::vector<SphereMap> levels;
  levels.push_back(std::move(finest));
  for (int level = 1; finest_blur_rad * float(1 << level) < kMaxBlurRad; ++level) {
    const int side = std::max((levels.back().width - 1) / 2, kCoarsestSide);
    levels.push_back(ring_filtered(levels.back(), side, kRingRadiusPerBlur * finest_blur_rad * float(1 << level)));
  }
  return levels;
}

/// Approximates the base-2 logarithm of a positive number to within 0.05, by reading its bits as an integer.
float rough_log2(float x) {
  constexpr float kMantissaSteps = 1 << 23;
  constexpr float kBias = 126.96f;  // The exponent's bias is 127, and the rest centres the error.
  return float(std::bit_cast<std::int32_t>(x)) / kMantissaSteps - kBias;
}

Image<Vec3> at_half_size(const Image<Vec3>& image) {
  Image<Vec3> half(image.width / 2, image.height / 2, Vec3::Zero());
  const float step_x = float(image.width) / float(half.width);
  const float step_y = float(image.height) / float(half.height);
  for (int y = 0; y < half.height; ++y) {
    for (int x = 0; x < half.width; ++x) {
      half(x, y) = bilinear(image, (float(x) + 0.5f) * step_x - 0.5f, (float(y) + 0.5f) * step_y - 0.5f);
    }
  }
  return half;
}

/// Converts an equirectangular panorama to the finest octahedral map. A large one is shrunk first, against aliasing.
SphereMap to_octahedral_map(const Image<Vec3>& panorama) {
  if (panorama.width > 2 * kFinestSide) return to_octahedral_map(at_half_size(panorama));
  return make_map(kFinestSide, [&](const Vec3& direction) { return padded(look_up_panorama(panorama, direction)); });
}

}  // namespace

float choose_unit(std::vector<float> brightness) {
  constexpr float kQuantile = 0.7f;
  constexpr float kHeadroom = 3;
  std::erase_if(brightness, [](float value) { return !(value > 0); });
  return brightness.empty() ? 0 : kHeadroom * quantile(brightness, kQuantile);
}

PanoramaTones convert_panorama(const Image<Vec3>& panorama) {
  const int tolerance_px = 1 + panorama.width / 100;
  if (panorama.empty() || std::abs(panorama.width - 2 * panorama.height) > tolerance_px) {
    throw Error("the panorama is {} x {}; expected an equirectangular one, twice as wide as it is high", panorama.width,
                panorama.height);
  }
  SphereMap map = to_octahedral_map(panorama);
  std::vector<float> brightness;
  Vec4 brightest = Vec4::Zero();
  for (const Vec4& node : map.pixels) {
    brightness.push_back(node.head<3>().mean());
    brightest = brightest.cwiseMax(node);
  }
  const float unit = choose_unit(std::move(brightness));
  if (unit == 0) throw Error("the panorama is all black; expected the object's surroundings");

  const float max_light = std::min(kMaxLight, kClippedShare * brightest.maxCoeff() / unit);
  for (Vec4& node : map.pixels) node = tone_of((node / unit).cwiseMin(max_light));
  return {.tones = std::move(map), .unit = unit, .max_light = Vec3::Constant(max_light)};
}

EnvironmentMap::EnvironmentMap(const ToneMap& tones) : finest_blur_rad_(kBlurTimesSide / float(tones.width - 1)) {
  if (tones.width != tones.height || tones.width <= kCoarsestSide)
    throw Error("the map is {} x {}; expected a square of over {} a side", tones.width, tones.height, kCoarsestSide);
  SphereMap light = tones;
  SphereMap moments = tones;
  for (Vec4& node : moments.pixels) node.w() += node.head<3>().squaredNorm();
  for (Vec4& node : light.pixels) node = padded(light_of(node).head<3>(), node.w());
  blurred_tone_moments_ = build_pyramid(std::move(moments));
  tones_of_blurred_light_ = build_pyramid(std::move(light));
  for (SphereMap& map : tones_of_blurred_light_) {
    for (Vec4& node : map.pixels) node = padded(tone_of(node).head<3>(), node.w());
  }
}

EnvironmentMap::LevelBlend EnvironmentMap::blend_for(float blur_variance) const {
  // The level stays just below the last, so that there is always a blurrier one.
  const float max_level = float(tones_of_blurred_light_.size()) - 1.001f;
  const float level = clamp(rough_log2(blur_variance / square(finest_blur_rad_)) / 2, 0, max_level);
  return {.sharper_level = int(level), .blurrier_weight = level - float(int(level))};
}

EnvironmentMap::Sample EnvironmentMap::sample(const Vec3& direction, float blur_variance) const {
  constexpr float kLevelsPerLogVariance = 0.5f / std::numbers::ln2_v<float>;
  const Vec2 p = to_octahedral(direction);
  const auto sample_level = [&](const ToneMap& map) {
    const Vec2 pixel = to_map_pixels(map, p);
    const auto last_cell = float(map.width - 2);
    ValueAndGradient<Vec4> found = bilinear_gradient(map, int(clamp(pixel.x(), 0, last_cell)),
                                                     int(clamp(pixel.y(), 0, last_cell)), pixel.x(), pixel.y());
    // The square is 2 wide, so a step of 1 in p crosses half of the map's cells.
    found.by_x *= 0.5f * (last_cell + 1);
    found.by_y *= 0.5f * (last_cell + 1);
    return found;
  };
  const auto [level, weight] = blend_for(blur_variance);
  const ValueAndGradient<Vec4> sharper = sample_level(tones_of_blurred_light_[level]);
  const ValueAndGradient<Vec4> blurrier = sample_level(tones_of_blurred_light_[level + 1]);
  const Vec4 value = sharper.value + weight * (blurrier.value - sharper.value);
  const Vec4 by_x = channels_of(sharper.by_x + weight * (blurrier.by_x - sharper.by_x));
  const Vec4 by_y = channels_of(sharper.by_y + weight * (blurrier.by_y - sharper.by_y));

  const Eigen::Matrix<float, 2, 3> p_by_direction = octahedral_jacobian(direction);
  Sample sample{.tone = channels_of(value),
                .by_log_variance = kLevelsPerLogVariance * channels_of(blurrier.value - sharper.value),
                .variance = value.w()};
  for (int axis = 0; axis < 3; ++axis) {
    sample.jacobian.col(axis) = by_x * p_by_direction(0, axis) + by_y * p_by_direction(1, axis);
  }
  return sample;
}

Vec4 EnvironmentMap::mean_and_variance(const Vec3& direction, float blur_rad) const {
  const auto [level, blurrier_weight] = blend_for(square(blur_rad));
  Vec4 moments = (1 - blurrier_weight) * look_up(blurred_tone_moments_[level], direction) +
                 blurrier_weight * look_up(blurred_tone_moments_[level + 1], direction);
  moments.w() = std::max(0.0f, moments.w() - moments.head<3>().squaredNorm());
  return moments;
}

}  // namespace vrecon::specular
