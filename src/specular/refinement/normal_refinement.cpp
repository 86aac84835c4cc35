#include "specular/refinement/normal_refinement.hpp"

#include "geometry/triangle_tree.hpp"
#include "specular/environment/panorama_learning.hpp"
#include "specular/meshing/mesh_repair.hpp"
#include "specular/meshing/remeshing.hpp"
#include "specular/normals/normal_distribution.hpp"
#include "specular/refinement/calibration_steps.hpp"
#include "specular/silhouettes/hull.hpp"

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

void update_gains_and_tones(SolverState& state, const Mirror& mirror) {
  constexpr Blur kBlur{.photo_px = 0, .tilt_rad = 0.02f};
  state.update_tones(kBlur.photo_px);
  std::vector<FaceVisibility> visibilities = find_visibility(state, mirror);
  const ReflectionComparison comparison =
      compare_reflections(state, mirror, visibilities, {.blur = kBlur, .collect_light = true});
  learn_panorama(state.environment, comparison.reflected_light, PanoramaDetail::kMiddle);
  refine_gains(state.radiometry, comparison, GainUpdate::kShared);
  state.update_tones(kBlur.photo_px);
}

}  // namespace

NormalSteps paper_steps(const SolverState& start, float edge_length, const RefinementOptions& options) {
  const auto find_normals = [options](const SolverState& state, const Mirror& mirror, float share_done) {
    constexpr float kFirstBlurDeg = 5;
    NormalOptions normals = options.normals;
    normals.blur_deg = std::lerp(kFirstBlurDeg, normals.blur_deg, share_done);
    return representative_normals(state, mirror, normals);
  };
  const auto fit_surface = [edge_length, frontier_points = find_frontier_points(start.views)](
                               const SolverState& state, Mesh& mesh, std::span<const VertexTarget> targets) {
    constexpr float kFrontierWeight = 10;
    // The damping is the volume term, by which each vertex pays for the volume that it sweeps.
    constexpr Regularization kRegularization = {.bending = 50, .crease_rad = 0.3f, .damping = 0.05f};
    SurfaceFit fit(mesh);
    fit_targets(fit, mesh, targets,
                frontier_constraints(mesh, fit.directions(), frontier_points, edge_length, kFrontierWeight),
                kRegularization);
    fit.apply(kMaxNormalStepEdges * edge_length);
    keep_inside_hull(state.views, mesh);
    mesh = remesh(mesh, edge_length);
    untangle(mesh, edge_length);
  };
  return {find_normals, fit_surface};
}

Mesh refine_by_normals(SolverState& state, Mesh mesh, const NormalSteps& steps, int iterations,
                       const IterationCallback& on_iteration) {
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Mirror mirror(mesh);
    update_gains_and_tones(state, mirror);
    steps.fit_surface(state, mesh,
                      steps.find_normals(state, mirror, float(iteration) / float(std::max(iterations - 1, 1))));
    on_iteration(mesh, float(iteration + 1) / float(iterations));
  }
  return mesh;
}

}  // namespace vrecon::specular
