#pragma once

#include <vrecon/core/light.hpp>

#include "specular/tone.hpp"

namespace vrecon::specular {

/// Where the panorama stands in the world.
struct Placement {
  Eigen::Matrix3f panorama_from_world = Eigen::Matrix3f::Identity();  ///< It mirrors if the panorama is flipped.
  float nearness = 0;  ///< 1 over the radius of the sphere, about the origin, on which the surroundings lie.

  /// The direction, from the origin, of what a ray of length 1 from `point` meets; still in the world's axes.
  Vec3 aim(const Vec3& point, const Vec3& ray) const {
    const Vec3 aside = nearness * (point - point.dot(ray) * ray);
    return aside + std::sqrt(std::max(1 - aside.squaredNorm(), 0.0f)) * ray;
  }
};

/// A panorama as tones, on octahedral maps at a range of blurs. Directions are in the panorama's own axes.
class Environment {
 public:
  struct Sample {
    Vec3 tone;
    Eigen::Matrix3f slope;  ///< Of the tone, by the direction.
  };

  /// Throws unless the panorama is twice as wide as it is high, and shows something.
  explicit Environment(const Image<Vec3>& panorama);

  /// The panorama's value that counts as a light of 1.
  float unit() const { return unit_; }

  /// What a pixel records that takes in light from a Gaussian of `blur_rad` about the direction.
  Sample sample(const Vec3& direction, float blur_rad) const;

  /// The mean tone within about `blur_rad` of the direction, and as its fourth value the variance of those tones.
  Eigen::Vector4f spread(const Vec3& direction, float blur_rad) const;

  /// spread() for each octahedral cell of the world's directions, a byte for each value: 255 times the tone, and then
  /// 255 times the standard deviation.
  Image<std::uint32_t> pack(const Placement& placement, float blur_rad) const;

 private:
  using Map = Image<Eigen::Vector4f>;  // Its outermost nodes lie on the square's border, so there is no seam.

  float unit_ = 1;
  std::vector<Map> blurred_light_, blurred_tones_;
};

}  // namespace vrecon::specular
