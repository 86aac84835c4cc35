#include "specular/environment.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "reflection/octahedral.hpp"
#include "specular/bilinear_gradient.hpp"

namespace vrecon::specular {
namespace {

using Vec4 = Eigen::Vector4f;
using Map = Image<Vec4>;

// Each level of a pyramid has twice the blur of the one before, and half its cells a side, down to kCoarsestSide.
constexpr int kLevels = 8;
constexpr int kFinestSide = 768;
constexpr int kCoarsestSide = 24;
constexpr float kFinestBlurRad = 0.003f;

/// Converts a point of the octahedral square to the map's pixel coordinates.
Vec2 to_map_pixels(const Map& map, const Vec2& p) { return (p + Vec2::Ones()) * (0.5f * float(map.width - 1)); }

Vec4 look_up(const Map& map, const Vec3& direction) {
  const Vec2 pixel = to_map_pixels(map, to_octahedral(direction));
  return bilinear(map, pixel.x(), pixel.y());
}

/// A filter that averages its centre and some taps on a ring around it. With no taps it does not blur.
struct RingFilter {
  float radius_rad = 0;
  int taps = 0;
};

/// Makes a map of `side` cells a side by filtering the function `value_at(direction)` at each node.
template <class Function>
Map resample(int side, const RingFilter& ring, const Function& value_at) {
  std::vector<Vec2> taps = {Vec2::Zero()};
  for (int i = 0; i < ring.taps; ++i) {
    taps.emplace_back(Eigen::Rotation2Df(2 * kPi * float(i) / float(ring.taps)) * Vec2(ring.radius_rad, 0));
  }
  Map map(side + 1, side + 1, Vec4::Zero());
  parallel_for(map.height, [&](std::int64_t y) {
    for (int x = 0; x < map.width; ++x) {
      const Vec3 center = from_octahedral(Vec2(float(x), float(y)) * (2 / float(side)) - Vec2::Ones());
      const Vec3 tangent = center.unitOrthogonal();
      const Vec3 bitangent = center.cross(tangent);
      for (const Vec2& tap : taps) map(x, int(y)) += value_at(center + tap.x() * tangent + tap.y() * bitangent);
      map(x, int(y)) /= float(taps.size());
    }
  });
  return map;
}

std::vector<Map> build_pyramid(Map finest) {
  // A ring of this many times a level's blur brings the level before it to about that blur.
  constexpr float kRingRadiusPerBlur = 1.15f;
  constexpr int kRingTaps = 8;
  std::vector<Map> levels;
  levels.push_back(std::move(finest));
  for (int level = 1; level < kLevels; ++level) {
    const Map& sharper = levels.back();
    const RingFilter ring{.radius_rad = kRingRadiusPerBlur * kFinestBlurRad * float(1 << level), .taps = kRingTaps};
    const int side = std::max(kFinestSide >> level, kCoarsestSide);
    levels.push_back(resample(side, ring, [&](const Vec3& direction) { return look_up(sharper, direction); }));
  }
  return levels;
}

/// The two neighbouring levels of a pyramid whose blend gives some blur.
struct LevelBlend {
  int sharper_level;
  float blurrier_weight;
};

LevelBlend blend_for(float blur_rad) {
  // The level stays just below the last, so that there is always a blurrier one.
  const float level = clamp(std::log2(blur_rad / kFinestBlurRad), 0, kLevels - 1.001f);
  return {.sharper_level = int(level), .blurrier_weight = level - float(int(level))};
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
Map to_octahedral_map(const Image<Vec3>& panorama) {
  if (panorama.width > 2 * kFinestSide) return to_octahedral_map(at_half_size(panorama));
  return resample(kFinestSide, RingFilter{},
                  [&](const Vec3& direction) -> Vec4 { return look_up_panorama(panorama, direction).homogeneous(); });
}

/// Chooses the panorama's value that counts as a light of 1, such that most of the panorama lies well below the point
/// where tones level off. Black parts do not count.
float choose_unit(const Map& light) {
  constexpr float kQuantile = 0.7f;
  constexpr float kHeadroom = 3;
  std::vector<float> brightness;
  for (const Vec4& node : light.pixels) {
    if (node.head<3>().mean() > 0) brightness.push_back(node.head<3>().mean());
  }
  if (brightness.empty()) throw Error("the panorama is all black; expected the object's surroundings");
  return kHeadroom * quantile(brightness, kQuantile);
}

}  // namespace

Environment::Environment(const Image<Vec3>& panorama) {
  const int tolerance_px = 1 + panorama.width / 100;
  if (panorama.empty() || std::abs(panorama.width - 2 * panorama.height) > tolerance_px) {
    throw Error("the panorama is {} x {}; expected an equirectangular one, twice as wide as it is high", panorama.width,
                panorama.height);
  }
  Map light = to_octahedral_map(panorama);
  unit_ = choose_unit(light);

  Map tone_moments = light;
  for (std::size_t i = 0; i < light.pixels.size(); ++i) {
    light.pixels[i] = (light.pixels[i] / unit_).cwiseMin(kMaxLight);
    const Vec3 tone = tone_of(light.pixels[i].head<3>());
    tone_moments.pixels[i] << tone, tone.squaredNorm();
  }
  blurred_tone_moments_ = build_pyramid(std::move(tone_moments));
  tones_of_blurred_light_ = build_pyramid(std::move(light));
  for (Map& map : tones_of_blurred_light_) {
    for (Vec4& node : map.pixels) node.head<3>() = tone_of(node.head<3>());
  }
}

Environment::Sample Environment::sample(const Vec3& direction, float blur_rad) const {
  const Vec2 p = to_octahedral(direction);
  const auto [level, blurrier_weight] = blend_for(blur_rad);
  Vec4 tone = Vec4::Zero();
  Eigen::Matrix<float, 4, 2> tone_by_p = Eigen::Matrix<float, 4, 2>::Zero();
  for (const auto& [map, weight] : {std::pair{&tones_of_blurred_light_[level], 1 - blurrier_weight},
                                    std::pair{&tones_of_blurred_light_[level + 1], blurrier_weight}}) {
    const Vec2 pixel = to_map_pixels(*map, p);
    const auto last_cell = float(map->width - 2);
    const int left = int(clamp(pixel.x(), 0, last_cell));
    const int top = int(clamp(pixel.y(), 0, last_cell));
    const ValueAndGradient<Vec4> found = bilinear_gradient(*map, left, top, pixel.x(), pixel.y());
    // The square is 2 wide, so a step of 1 in p crosses half of the map's cells.
    const float gradient_weight = weight * 0.5f * (last_cell + 1);
    tone += weight * found.value;
    tone_by_p.col(0) += gradient_weight * found.by_x;
    tone_by_p.col(1) += gradient_weight * found.by_y;
  }
  return {.tone = tone.head<3>(), .jacobian = tone_by_p.topRows<3>() * octahedral_jacobian(direction)};
}

Eigen::Vector4f Environment::mean_and_variance(const Vec3& direction, float blur_rad) const {
  const auto [level, blurrier_weight] = blend_for(blur_rad);
  Vec4 moments = (1 - blurrier_weight) * look_up(blurred_tone_moments_[level], direction) +
                 blurrier_weight * look_up(blurred_tone_moments_[level + 1], direction);
  moments.w() = std::max(0.0f, moments.w() - moments.head<3>().squaredNorm());
  return moments;
}

Image<std::uint32_t> Environment::pack(const Placement& placement, float blur_rad) const {
  // ScoreNormals does not interpolate, so the texels are made a little smaller than the blur.
  constexpr float kSideTimesBlurRad = 5;
  constexpr float kMinSide = 32;
  const int side = int(clamp(kSideTimesBlurRad / blur_rad, kMinSide, kFinestSide));
  Image<std::uint32_t> packed(side, side);
  parallel_for(std::ssize(packed.pixels), [&](std::int64_t cell) {
    Vec4 values = mean_and_variance(placement.panorama_from_world * cell_direction(int(cell), side), blur_rad);
    values.w() = std::sqrt(values.w());
    std::uint32_t texel = 0;
    for (unsigned i = 0; i < 4; ++i) texel |= std::uint32_t(round_int(255 * clamp(values[i], 0, 1))) << (8 * i);
    packed.pixels[cell] = texel;
  });
  return packed;
}

}  // namespace vrecon::specular
