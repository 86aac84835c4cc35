#pragma once

#include "specular/radiometry/solver_state.hpp"
#include "specular/refinement/photometry.hpp"

/// Each of these takes one Gauss-Newton step on the photometric energy of photometry.hpp, for all but the shape.
namespace vrecon::specular {

enum class GainUpdate : std::uint8_t {
  /// Views whose exposure is known all change by one factor, so that their gains cannot make up for wrong normals. This
  /// is the choice until the mesh is close to the truth.
  kShared,
  kPerView,
};

/// Updates the tint too.
void refine_gains(Radiometry& radiometry, const ReflectionComparison& comparison, GainUpdate update);

/// Does nothing to a panorama that was estimated.
void refine_placement(Model& model, const ReflectionComparison& comparison);

/// Updates the Fresnel term and the roughness.
void refine_material(Radiometry& radiometry, const ReflectionComparison& comparison);

/// Estimates by how many pixels the masks are too large (or, if negative, too small), from how far inside their
/// outlines the photos first differ from the background. The state's tones must be up to date.
float measure_margin(const SolverState& state);

}  // namespace vrecon::specular
