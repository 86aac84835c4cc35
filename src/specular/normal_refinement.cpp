#include "specular/normal_refinement.hpp"

#include "geometry/triangle_tree.hpp"
#include "specular/calibration.hpp"
#include "specular/hull.hpp"
#include "specular/mesh_repair.hpp"
#include "specular/normal_distribution.hpp"
#include "specular/panorama_learning.hpp"
#include "specular/remeshing.hpp"

namespace vrecon::specular {
namespace {

/// Returns constraints that draw the vertex nearest to each frontier point into that point's tangent plane. A point
/// whose two rays miss each other gets less weight.
std::vector<VertexConstraint> frontier_constraints(const Mesh& mesh, std::span<const Vec3> directions,
                                                   std::span<const FrontierPoint> frontier_points, float edge_length,
                                                   float weight) {
  constexpr float kMaxDistanceEdges = 2;  // A point that is more edge lengths than this from the mesh is ignored.
  const TriangleTree tree(mesh);
  std::vector<VertexConstraint> constraints;
  for (const FrontierPoint& frontier : frontier_points) {
    const Vec3 point = frontier.point();
    const int face = tree.closest(point, kMaxDistanceEdges * edge_length).face;
    if (face < 0) continue;
    const auto distance_to_point = [&](int vertex) { return (mesh.vertices[vertex] - point).norm(); };
    const int nearest = *std::ranges::min_element(mesh.faces[face], {}, distance_to_point);
    constraints.push_back({.vertex = nearest,
                           .target = frontier.normal.dot(point - mesh.vertices[nearest]),
                           .weight = weight * edge_length / (1 + square(frontier.gap())),
                           .jacobian = frontier.normal.dot(directions[nearest])});
  }
  return constraints;
}

}  // namespace

void update_gains_and_tones(Scene& scene, const Mirror& mirror) {
  constexpr Blur kBlur{.photo_px = 0, .tilt_rad = 0.02f};
  scene.update_tones(kBlur.photo_px);
  std::vector<Sight> sights = find_sights(scene, mirror);
  const ReflectionComparison comparison =
      compare_reflections(scene, mirror, sights, {.blur = kBlur, .collect_light = true});
  learn_panorama(scene.surroundings, comparison.reflected_light, PanoramaDetail::kMiddle);
  refine_gains(scene, comparison, GainUpdate::kShared);
  scene.update_tones(kBlur.photo_px);
}

void fit_surface_to_normals(const Scene& scene, Mesh& mesh, std::span<const VertexTarget> targets,
                            std::span<const FrontierPoint> frontier_points, float edge_length,
                            const NormalRefinementOptions& options) {
  SurfaceFit fit(mesh);
  const std::vector<VertexConstraint> constraints =
      frontier_constraints(mesh, fit.directions(), frontier_points, edge_length, options.frontier_weight);
  fit_targets(fit, mesh, targets, constraints, options.regularization);
  fit.apply(options.max_move_edges * edge_length);
  keep_inside_hull(scene, mesh);
  mesh = remesh(mesh, edge_length);
  untangle(mesh, edge_length);
}

Mesh refine_by_normals(Scene& scene, Mesh mesh, float edge_length, const IterationCallback& on_iteration,
                       const NormalRefinementOptions& options) {
  const std::vector<FrontierPoint> frontier_points = find_frontier_points(scene);
  const int last_iteration = std::max(options.iterations - 1, 1);
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    const float blur_deg =
        std::lerp(options.first_blur_deg, options.last_blur_deg, float(iteration) / float(last_iteration));
    const Mirror mirror(mesh);
    update_gains_and_tones(scene, mirror);
    const std::vector<VertexTarget> targets = representative_normals(scene, mirror, blur_deg * kPi / 180);
    fit_surface_to_normals(scene, mesh, targets, frontier_points, edge_length, options);
    on_iteration(mesh, float(iteration + 1) / float(options.iterations));
  }
  return mesh;
}

}  // namespace vrecon::specular
