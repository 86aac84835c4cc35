#pragma once

#include "specular/photometry.hpp"

/// Calibration finds what users cannot measure: where the panorama stands, each photo's exposure, and the object's
/// tint. Its model of a pixel is
///
///     background:  color = exposure * light(ray)
///     object:      color = gain * light(reflected ray),    gain = exposure * tint
///
/// The first estimate takes the placement that minimises the mismatch of placement_search.hpp, and then for each
/// exposure and gain the value g that minimises the sum over its samples of |log(color / light) - log(g)|, which is a
/// median. Later, Gauss-Newton steps on the photometric energy of photometry.hpp refine the gains and the placement.
namespace vrecon::specular {

/// Sets the scene's placement and exposures, and a first estimate of its gains and tint. It uses the photos'
/// backgrounds and their reflections in a rough mesh, such as the visual hull.
void calibrate(Scene& scene, const Environment& environment, const Mirror& rough_mesh);

/// Says whether the views' gains change together or each by itself.
enum class GainUpdate : std::uint8_t {
  /// Views whose exposure is known all change by one factor, so that their gains cannot make up for wrong normals. This
  /// is the choice until the mesh is close to the truth.
  kShared,
  kPerView,
};

/// Takes one Gauss-Newton step for the gains, and updates the tint. The scene's tones are then out of date.
void refine_gains(Scene& scene, const ReflectionComparison& comparison, GainUpdate update);

/// Takes one Gauss-Newton step for the placement.
void refine_placement(Scene& scene, const ReflectionComparison& comparison);

}  // namespace vrecon::specular
