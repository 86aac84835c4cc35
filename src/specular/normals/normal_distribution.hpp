#pragma once

#include <vrecon/specular/normal_distribution.hpp>

#include "specular/refinement/vertex_targets.hpp"
#include "specular/rendering/mirror.hpp"

namespace vrecon::specular {

/// Does what NormalDistribution::vertex_normals() does, within a solver.
std::vector<VertexTarget> representative_normals(const SolverState& state, const Mirror& mirror,
                                                 const NormalOptions& options);

}  // namespace vrecon::specular
