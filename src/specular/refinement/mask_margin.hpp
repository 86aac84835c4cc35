#pragma once

#include "specular/radiometry/solver_state.hpp"

namespace vrecon::specular {

/// Estimates by how many pixels the masks are too large (or, if negative, too small), from how far inside their
/// outlines the photos first differ from the background. The state's tones must be up to date.
float measure_margin(const SolverState& state);

}  // namespace vrecon::specular
