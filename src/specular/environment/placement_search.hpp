#pragma once

#include "specular/environment/light_samples.hpp"

/// The global search for the panorama's placement. It minimises, over all rotations, their mirror images and the radius
/// of the surroundings,
///
///                  sum over samples s of rho(log(color_s / light_s) - the mean of that over the sample's group)
///     mismatch  =  --------------------------------------------------------------------------------------------
///                  sum over samples s of rho(log(color_s) - the mean of that over the sample's group)
///
/// where light_s is the panorama's light along the sample's ray, and rho(x) = min(|x|, 1) in each channel. Subtracting
/// the means removes each group's unknown gain. The mismatch is near 0 for the right placement, and 1 or more for one
/// that explains nothing. It has many local minima, so random trials come first and a pattern search follows.
///
/// The photos' tone curve is not known yet. So the mismatch is also taken for photos that hold linear light but were
/// decoded as sRGB, and the smaller of the two counts.
namespace vrecon::specular {

inline constexpr float kSharpBackgroundBlurRad = 0.006f;

struct PlacementEstimate {
  Placement placement;
  std::vector<bool> background_matches;  ///< Whether each background shows the panorama.
};

/// Returns the bound on Placement::inverse_radius that keeps the surroundings beyond all the cameras.
inline float max_inverse_radius(const Views& views) {
  constexpr float kMaxCameraDistancePerRadius = 0.9f;
  float farthest = 0;
  for (const MaskedView& view : views.of_object) farthest = std::max(farthest, view.viewpoint.center_m.norm());
  return kMaxCameraDistancePerRadius / farthest;
}

/// Finds the placement from the photos' backgrounds. If those show something else, such as a cloth, it uses the
/// reflections alone, and puts the surroundings infinitely far away.
PlacementEstimate search_placement(const EnvironmentMap& environment, std::span<const SampleGroup> backgrounds,
                                   std::span<const SampleGroup> reflections, float max_inverse_radius);

/// Returns a placement that is turned by a rotation vector in the world's axes, and whose inverse radius is changed
/// within the range from 0 to `max_inverse_radius`.
Placement perturbed(const Placement& placement, const Vec3& rotation_rad, float inverse_radius_change,
                    float max_inverse_radius);

}  // namespace vrecon::specular
