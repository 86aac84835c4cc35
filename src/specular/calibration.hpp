#pragma once

#include "specular/light_samples.hpp"
#include "specular/photometry.hpp"

/// Calibration finds what users cannot measure: the surroundings, each photo's exposure, the camera's tone curve and
/// the object's material. Its model of a pixel is
///
///     background:  curve(value) = exposure * light(ray)
///     object:      curve(value) = gain * light(reflected ray),    gain = exposure * tint
///
/// The backgrounds come first. They place a given panorama (placement_search.hpp), give the exposures and the curve
/// (exposures.hpp), and are stitched into the table's picture and a missing panorama (stitching.hpp). A gain starts as
/// the median ratio of its reflections to their light. Later, Gauss-Newton steps on the photometric energy of
/// photometry.hpp refine the gains, the material and the placement.
namespace vrecon::specular {

/// Sets the scene's surroundings, tone curve and exposures, and a first estimate of its gains and tint. It uses the
/// photos' backgrounds and their reflections in a rough mesh, such as the visual hull. The scene must have its table
/// already, if there is one. Without a panorama, one is estimated.
void calibrate(Scene& scene, std::span<const Backdrop> backdrops, const std::optional<PanoramaTones>& panorama,
               const Mirror& rough_mesh);

/// Says whether the views' gains change together or each by itself.
enum class GainUpdate : std::uint8_t {
  /// Views whose exposure is known all change by one factor, so that their gains cannot make up for wrong normals. This
  /// is the choice until the mesh is close to the truth.
  kShared,
  kPerView,
};

/// Takes one Gauss-Newton step for the gains, and updates the tint.
void refine_gains(Scene& scene, const ReflectionComparison& comparison, GainUpdate update);

/// Takes one Gauss-Newton step for the placement of a panorama that was given.
void refine_placement(Scene& scene, const ReflectionComparison& comparison);

/// Takes one Gauss-Newton step for the material's Fresnel term and its roughness.
void refine_material(Scene& scene, const ReflectionComparison& comparison);

}  // namespace vrecon::specular
