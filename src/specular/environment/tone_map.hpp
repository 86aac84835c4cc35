#pragma once

#include <vrecon/core/image.hpp>
#include <vrecon/specular/environment_map.hpp>

#include "core/launch.hpp"
#include "reflection/octahedral.hpp"

namespace vrecon::specular {

/// The side of the sharpest maps, whose cells are about 0.005 radians across.
inline constexpr int kFinestSide = 768;

/// The squared error of a tone in a direction that nothing has shown.
inline constexpr float kUnknownVariance = 0.1f;

/// Converts a point of the octahedral square to the map's pixel coordinates.
inline Vec2 to_map_pixels(const SphereMap& map, const Vec2& p) {
  return (p + Vec2::Ones()) * (0.5f * float(map.width - 1));
}

/// Interpolates the map in a direction of any length.
inline Vec4 look_up(const SphereMap& map, const Vec3& direction) {
  const Vec2 pixel = to_map_pixels(map, to_octahedral(direction));
  return bilinear(map, pixel.x(), pixel.y());
}

/// Makes a map whose nodes hold `value_at(unit direction)`.
template <class Function>
SphereMap make_map(int side, const Function& value_at) {
  SphereMap map(side + 1, side + 1, Vec4::Zero());
  quick_for(map.height, [&](std::int64_t y) {
    for (int x = 0; x < map.width; ++x) {
      map(x, int(y)) = value_at(from_octahedral(Vec2(float(x), float(y)) * (2 / float(side)) - Vec2::Ones()));
    }
  });
  return map;
}

/// Returns a map of `side` cells a side, in which each node averages its own direction and a ring around it.
SphereMap ring_filtered(const SphereMap& map, int side, float radius_rad);

/// Gathers scattered, weighted samples of the tones in all directions, and interpolates between them.
class ToneAccumulator {
 public:
  explicit ToneAccumulator(int side);

  /// Adds a sample. A weight of 1 is enough to determine a cell.
  void add(const Vec3& direction, const Vec4& tone, float weight);

  /// Returns the weighted mean about each node, with the scatter of its samples as the error. Where samples are few it
  /// draws on ever wider neighbourhoods (the pull-push of Gortler et al. 1996), and the error rises to
  /// kUnknownVariance.
  ToneMap interpolate() const;

 private:
  SphereMap moments_;  ///< The weighted sums of the tones, and in the fourth lane of their squared norms.
  SphereMap weights_;  ///< The sum of the weights, in every lane.
};

/// Returns a map of the size of `sharp` that takes each direction mostly from whichever of the two knows it better.
ToneMap merge(const ToneMap& sharp, const ToneMap& smooth);

struct PanoramaTones {
  ToneMap tones;
  float unit = 1;  ///< The panorama's value that counts as a light of 1.
  Vec3 max_light;  ///< Light is clipped to this. It is less than kMaxLight if the panorama was itself clipped.
};

/// Converts an equirectangular panorama. Throws if it is not twice as wide as it is high, or is all black.
PanoramaTones convert_panorama(const Image<Vec3>& panorama);

/// Chooses the value that counts as a light of 1, such that most of these brightnesses lie well below the point where
/// tones level off. Black does not count, and if all is black the result is 0.
float choose_unit(std::vector<float> brightness);

}  // namespace vrecon::specular
