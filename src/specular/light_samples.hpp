#pragma once

#include "specular/mirror.hpp"

/// The measurements from which the calibration starts: pixels for which the ray into the surroundings is known.
namespace vrecon::specular {

/// A hull's normals are about 6 degrees off, and the rays that it reflects twice as much.
inline constexpr float kHullReflectionErrorRad = 0.2f;

/// A ray into the surroundings, and the logarithm of the colour that a photo shows for it.
struct LightSample {
  Vec3 origin;
  Vec3 direction;
  Vec3 log_color;
};

/// Samples from one photo that share an unknown gain. Clipped and nearly black pixels are left out.
struct SampleGroup {
  std::vector<LightSample> samples;  ///< They are in random order, so that the first few represent them all.
  float min_blur_rad = 0;            ///< The rays may be this far off, so the panorama must be blurred as much.
};

/// Returns samples of what a photo shows around the object. Their gain is the photo's exposure.
SampleGroup sample_background(const View& view);

/// Returns samples of what a photo shows after one reflection in a rough mesh. Their gain includes the object's tint.
SampleGroup sample_reflections(const View& view, const Mirror& rough_mesh);

/// Returns the logarithm of the ratio of a sample's colour to the panorama's light along its ray. If the placement is
/// right, this is the logarithm of the group's gain.
Vec3 log_ratio(const LightSample& sample, const Environment& environment, const Placement& placement, float blur_rad);

}  // namespace vrecon::specular
