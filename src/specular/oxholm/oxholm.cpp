#include "specular/oxholm/oxholm.hpp"

#include "specular/normal_refinement.hpp"
#include "specular/oxholm/gaussian_normals.hpp"
#include "specular/oxholm/prior_fit.hpp"

namespace vrecon::specular::oxholm {
namespace {

/// Moves and scales the mesh so that its bounding box has the centre and the diagonal length of `box`.
void recenter_and_rescale(Mesh& mesh, const Box& box) {
  const Box current = bounds(mesh);
  const float scale = box.diagonal().norm() / current.diagonal().norm();
  for (Vec3& vertex : mesh.vertices) vertex = box.center() + scale * (vertex - current.center());
}

}  // namespace

Mesh refine(Method variant, Scene& scene, Mesh mesh, float edge_length, const IterationCallback& on_iteration) {
  const NormalRefinementOptions options;
  const std::vector<FrontierPoint> frontier_points = find_frontier_points(scene);
  const Box hull_box = bounds(mesh);
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    const Mirror mirror(mesh);
    update_gains_and_tones(scene, mirror);
    const std::vector<VertexTarget> targets = gaussian_normals(scene, mirror);
    if (variant == Method::kOxholm1) {
      fit_surface_to_normals(scene, mesh, targets, frontier_points, edge_length, options);
    } else {
      const Motion motion = variant == Method::kOxholm2 ? Motion::kAlongNormals : Motion::kFree;
      fit_with_priors(mesh, targets, motion, options.max_move_edges * edge_length);
      // Nothing in that fit holds the mesh's position, so it is put back into the hull's bounds.
      recenter_and_rescale(mesh, hull_box);
    }
    on_iteration(mesh, float(iteration + 1) / float(options.iterations));
  }
  return mesh;
}

}  // namespace vrecon::specular::oxholm
