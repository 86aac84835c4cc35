#pragma once

#include <vrecon/specular/refinement.hpp>

#include "specular/refinement/vertex_targets.hpp"
#include "specular/rendering/mirror.hpp"
#include "specular/silhouettes/frontier.hpp"

/// Method::kPaper, which follows the supplement of Godard et al. (3DV 2015). Each iteration finds the representative
/// normal of every vertex (normal_distribution.hpp), and then moves the vertices to minimise
///
///     the robust difference between the faces' normals and those (vertex_targets.hpp)
///     + a frontier term: the squared distances of vertices from the tangent planes of nearby frontier points
///     + a volume term: each vertex's area times its squared move  +  the bending term (surface_fit.hpp)
///
/// Normals alone leave the surface's position open, which is what the frontier and volume terms fix.
namespace vrecon::specular {

/// In one iteration a vertex moves by at most this many edge lengths.
inline constexpr float kMaxNormalStepEdges = 2;

/// The two halves of an iteration.
struct NormalSteps {
  /// `share_done` is 0 in the first iteration, and 1 in the last.
  std::function<std::vector<VertexTarget>(const SolverState&, const Mirror&, float share_done)> find_normals;
  std::function<void(const SolverState&, Mesh&, std::span<const VertexTarget>)> fit_surface;
};

/// Returns the paper's steps. After minimising the energy above, they move the mesh back inside the visual hull, remesh
/// it to `edge_length` and remove its self-intersections.
NormalSteps paper_steps(const SolverState& state, float edge_length, const RefinementOptions& options);

/// The state's gains are refined along the way.
Mesh refine_by_normals(SolverState& state, Mesh mesh, const NormalSteps& steps, int iterations,
                       const IterationCallback& on_iteration);

}  // namespace vrecon::specular
