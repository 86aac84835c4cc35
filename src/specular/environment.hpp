#pragma once

#include <vrecon/core/light.hpp>

#include "specular/tone_map.hpp"

namespace vrecon::specular {

/// A prefiltered environment map: tones on octahedral maps at a range of blurs. Directions are in the map's own axes.
class Environment {
 public:
  struct Sample {
    Vec4 tone;
    Eigen::Matrix<float, 4, 3> jacobian;  ///< The derivative of the tone with respect to the direction.
    Vec4 by_log_variance;                 ///< Its derivative with respect to the logarithm of the blur's variance.
    float variance;                       ///< The squared error that the map itself is expected to have there.
  };

  /// Makes an empty map, which cannot be sampled.
  Environment() = default;

  explicit Environment(const ToneMap& tones);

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

/// A user's panorama, converted for the solver.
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
