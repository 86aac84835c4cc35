#pragma once

#include <vrecon/specular/refinement.hpp>

#include "specular/radiometry/solver_state.hpp"

/// Method::kPaper, which follows the supplement of Godard et al. (3DV 2015). Each iteration finds the representative
/// normal of every vertex (normal_distribution.hpp), and then moves the vertices to minimise
///
///     the robust difference between the faces' normals and those (vertex_targets.hpp)
///     + a frontier term: the squared distances of vertices from the tangent planes of nearby frontier points
///     + a volume term: each vertex's area times its squared move  +  the bending term (surface_fit.hpp)
///
/// Normals alone leave the surface's position open, which is what the frontier and volume terms fix.
namespace vrecon::specular {

/// `method` is kPaper, or a variant that replaces some of its steps by those of oxholm/oxholm.hpp. The state's gains
/// are refined along the way.
Mesh refine_by_normals(SolverState& state, Mesh mesh, float edge_length, Method method,
                       const IterationCallback& on_iteration, const RefinementOptions& options);

}  // namespace vrecon::specular
