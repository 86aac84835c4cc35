#pragma once

#include <vrecon/core/light.hpp>

#include "specular/tone.hpp"

namespace vrecon::specular {

/// Says where the panorama stands in the world. The surroundings are modelled as a sphere about the origin.
struct Placement {
  /// A rotation, combined with a reflection if the panorama is a mirror image of the surroundings.
  Eigen::Matrix3f panorama_from_world = Eigen::Matrix3f::Identity();

  /// One over the sphere's radius in scene units, so that 0 means infinitely far away.
  float inverse_radius = 0;

  /// Follows a unit ray from `point` to the sphere, and returns the direction of the hit as seen from the origin. The
  /// result is still in the world's axes.
  Vec3 hit_direction(const Vec3& point, const Vec3& ray) const {
    const Vec3 across_ray = inverse_radius * (point - point.dot(ray) * ray);
    return across_ray + std::sqrt(std::max(1 - across_ray.squaredNorm(), 0.0f)) * ray;
  }
};

/// A prefiltered environment map: the panorama as tones, on octahedral maps at a range of blurs. Directions are in the
/// panorama's own axes.
class Environment {
 public:
  struct Sample {
    Vec3 tone;
    Eigen::Matrix3f jacobian;  ///< The derivative of the tone with respect to the direction.
  };

  /// Throws if the panorama is not twice as wide as it is high, or is all black.
  explicit Environment(const Image<Vec3>& panorama);

  /// Returns the panorama's value that counts as a light of 1.
  float unit() const { return unit_; }

  /// Returns what a pixel records if it gathers light from a Gaussian of `blur_rad` about the direction. The light is
  /// averaged first, and then turned into a tone.
  Sample sample(const Vec3& direction, float blur_rad) const;

  /// Returns the mean of the tones within about `blur_rad` of the direction, and as a fourth value their variance,
  /// summed over the channels. This is what to expect of a sharp pixel whose direction is only known that well.
  Eigen::Vector4f mean_and_variance(const Vec3& direction, float blur_rad) const;

  /// Tabulates mean_and_variance() for ScoreNormals, on an octahedral map of the world's directions. From its low byte
  /// up, a texel holds 255 times the red, green and blue tone, and 255 times the standard deviation.
  Image<std::uint32_t> pack(const Placement& placement, float blur_rad) const;

 private:
  /// An octahedral map whose outermost nodes lie on the square's border, so that interpolation leaves no seam.
  using Map = Image<Eigen::Vector4f>;

  float unit_ = 1;
  std::vector<Map> tones_of_blurred_light_;  ///< The pyramid that sample() reads.
  std::vector<Map> blurred_tone_moments_;    ///< The pyramid of mean tones and of their mean squared norm.
};

}  // namespace vrecon::specular
