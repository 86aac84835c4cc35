#pragma once

#include <vrecon/core/image.hpp>
#include <vrecon/core/light.hpp>
#include <vrecon/specular/tone.hpp>

namespace vrecon::specular {

/// An octahedral map of all directions, whose outermost nodes lie on the square's border, so that interpolation leaves
/// no seam. A map of `side` cells a side has `side` + 1 nodes a side.
using SphereMap = Image<Vec4>;

/// A SphereMap whose nodes hold a tone, and in the fourth lane the squared error that this tone is expected to have.
using ToneMap = SphereMap;

/// A prefiltered environment map: tones on octahedral maps at a range of blurs. Directions are in the map's own axes.
class EnvironmentMap {
 public:
  struct Sample {
    Vec4 tone;
    Eigen::Matrix<float, 4, 3> jacobian;  ///< The derivative of the tone with respect to the direction.
    Vec4 by_log_variance;                 ///< Its derivative with respect to the logarithm of the blur's variance.
    float variance;                       ///< The squared error that the map itself is expected to have there.
  };

  /// Makes an empty map, which cannot be sampled.
  EnvironmentMap() = default;

  explicit EnvironmentMap(const ToneMap& tones);

  bool empty() const { return tones_of_blurred_light_.empty(); }

  /// Returns what a pixel records if it gathers light from a Gaussian about the direction, whose variance is in square
  /// radians. The light is averaged first, and then turned into a tone.
  Sample sample(const Vec3& direction, float blur_variance) const;

  /// Returns the mean of the tones within about `blur_rad` of the direction, and as a fourth value their variance,
  /// summed over the channels. This is what to expect of a sharp pixel whose direction is only known that well.
  Vec4 mean_and_variance(const Vec3& direction, float blur_rad) const;

 private:
  /// The two neighbouring levels of a pyramid whose blend gives some blur.
  struct LevelBlend {
    int sharper_level;
    float blurrier_weight;
  };

  LevelBlend blend_for(float blur_variance) const;

  float finest_blur_rad_ = 0;
  std::vector<ToneMap> tones_of_blurred_light_;  ///< The pyramid that sample() reads.
  std::vector<SphereMap> blurred_tone_moments_;  ///< The pyramid of mean tones and of their mean squared norm.
};

}  // namespace vrecon::specular
