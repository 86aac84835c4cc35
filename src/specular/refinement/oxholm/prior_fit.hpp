#pragma once

#include "specular/refinement/vertex_targets.hpp"

namespace vrecon::specular::oxholm {

enum class Motion : std::uint8_t {
  kAlongNormals,  ///< Each vertex moves only along its target's normal.
  kFree,
};

/// Moves the vertices, none further than `max_move`, by one Gauss-Newton step on
///
///     sum over edges e of ((e . n_e)^2 + w^2 (|e| - L)^2)  +  sum over faces f of w^2 (area_f - A)^2 / L^2
///
/// where n_e is the mean target normal of the edge's ends, A is the faces' mean area, and L is the side of an
/// equilateral triangle of that area. The supplement of Godard et al. does not give Oxholm and Nishino's priors, so the
/// two terms with the weight w stand in for them.
void fit_with_priors(Mesh& mesh, std::span<const VertexTarget> targets, Motion motion, float max_move);

}  // namespace vrecon::specular::oxholm
