#pragma once

#include "specular/environment/backgrounds.hpp"
#include "specular/environment/lookup.hpp"
#include "specular/rendering/mirror.hpp"

/// The measurements from which the calibration starts: pixels for which the ray into the surroundings is known.
namespace vrecon::specular {

/// A hull's normals are about 6 degrees off, and the rays that it reflects twice as much.
inline constexpr float kHullReflectionErrorRad = 0.2f;

/// A ray into the surroundings, and the logarithm of the colour that a photo shows for it.
struct LightSample {
  Vec3 origin;
  Vec3 direction;
  Vec3 log_color;
  Vec3 log_stored;  ///< The same for the value that the file stored, before it was decoded as sRGB.
};

/// Samples from one photo that share an unknown gain. Clipped and nearly black pixels are left out.
struct SampleGroup {
  std::vector<LightSample> samples;  ///< In random order, so that the first few represent them all.
  float min_blur_rad = 0;            ///< The rays may be this far off, so the panorama must be blurred as much.
};

/// Returns samples of what a photo shows around the object and beyond the table, as sRGB. Their gain is its exposure.
SampleGroup sample_background(const Background& background, const std::optional<Table>& table);

/// Returns, for each view, samples of what it shows after one reflection in a rough mesh. Their gain includes the
/// object's tint.
std::vector<SampleGroup> sample_reflections(const Views& views, const ToneCurve& curve, const Mirror& rough_mesh);

/// The ratios of reflections to the light that they should show, as logarithms.
struct LogRatios {
  std::vector<Vec3> of_table, of_panorama;
};

LogRatios compare_with_environment(const SampleGroup& reflections, const Environment& environment);

Vec3 median_by_channel(const std::vector<Vec3>& values);

/// Returns the logarithm of a map's mean light within about `blur_rad` of a direction.
Vec3 log_light_at(const EnvironmentMap& map, const Vec3& direction, float blur_rad);

}  // namespace vrecon::specular
