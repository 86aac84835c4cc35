#pragma once

#include "specular/frontier.hpp"
#include "specular/iteration_callback.hpp"
#include "specular/mirror.hpp"
#include "specular/vertex_targets.hpp"

/// Method::kPaper, which follows the supplement of Godard et al. (3DV 2015). Each iteration finds the representative
/// normal of every vertex (normal_distribution.hpp), and then moves the vertices to minimise
///
///     the robust difference between the faces' normals and those (vertex_targets.hpp)
///     + a frontier term: the squared distances of vertices from the tangent planes of nearby frontier points
///     + a volume term: each vertex's area times its squared move  +  the bending term (surface_fit.hpp)
///
/// Normals alone leave the surface's position open, which is what the frontier and volume terms fix.
namespace vrecon::specular {

struct NormalRefinementOptions {
  int iterations = 5;  ///< This and the two blurs are the supplement's values.

  /// The distributions over normals are blurred by an angle that narrows from the first iteration to the last.
  float first_blur_deg = 5;
  float last_blur_deg = 2;

  float frontier_weight = 10;  ///< Higher values hold the surface more firmly to the frontier points.
  float max_move_edges = 2;    ///< In one iteration a vertex moves by at most this many edge lengths.

  /// Its damping is the volume term, by which each vertex pays for the volume that it sweeps.
  Regularization regularization = {.bending = 50, .crease_rad = 0.3f, .damping = 0.05f};
};

/// Refines a visual hull whose edges are all about `edge_length` long. The scene must be calibrated, and its gains are
/// refined along the way.
Mesh refine_by_normals(Scene& scene, Mesh mesh, float edge_length, const IterationCallback& on_iteration,
                       const NormalRefinementOptions& options = {});

/// Starts an iteration: it fits the gains to the current mesh, and brings the scene's tones up to date.
void update_gains_and_tones(Scene& scene, const Mirror& mirror);

/// Ends an iteration: it minimises the energy above, and then moves the mesh back inside the visual hull, remeshes it
/// and removes its self-intersections.
void fit_surface_to_normals(const Scene& scene, Mesh& mesh, std::span<const VertexTarget> targets,
                            std::span<const FrontierPoint> frontier_points, float edge_length,
                            const NormalRefinementOptions& options);

}  // namespace vrecon::specular
