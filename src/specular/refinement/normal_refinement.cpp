#include "specular/refinement/normal_refinement.hpp"

#include "geometry/triangle_tree.hpp"
#include "specular/environment/panorama_learning.hpp"
#include "specular/meshing/meshing.hpp"
#include "specular/normals/normal_distribution.hpp"
#include "specular/refinement/calibration_steps.hpp"
#include "specular/refinement/oxholm/oxholm.hpp"
#include "specular/silhouettes/frontier.hpp"
#include "specular/silhouettes/hull.hpp"

namespace vrecon::specular {
namespace {

/// In one iteration a vertex moves by at most this many edge lengths.
constexpr float kMaxNormalStepEdges = 2;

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
  std::vector<FaceVisibility> visibilities;
  const ReflectionComparison comparison =
      compare_reflections(state, mirror, visibilities, kBlur, /*collect_light=*/true);
  learn_panorama(state.environment, comparison.reflected_light, PanoramaDetail::kMiddle);
  refine_gains(state.radiometry, comparison, GainUpdate::kShared);
  state.update_tones(kBlur.photo_px);
}

/// Minimises the paper's energy. It then moves the mesh back inside the visual hull, remeshes it and removes its
/// self-intersections.
void fit_to_normals(const Views& views, Mesh& mesh, std::span<const VertexTarget> targets,
                    std::span<const FrontierPoint> frontier_points, float edge_length) {
  constexpr float kFrontierWeight = 10;
  // The damping is the volume term, by which each vertex pays for the volume that it sweeps.
  constexpr Regularization kRegularization = {.bending = 50, .crease_rad = 0.3f, .damping = 0.05f};
  SurfaceFit fit(mesh);
  fit_targets(fit, mesh, targets,
              frontier_constraints(mesh, fit.directions(), frontier_points, edge_length, kFrontierWeight),
              kRegularization);
  fit.apply(kMaxNormalStepEdges * edge_length);
  keep_inside_hull(views, mesh);
  mesh = remesh(mesh, edge_length);
  untangle(mesh, edge_length);
}

}  // namespace

Mesh refine_by_normals(SolverState& state, Mesh mesh, float edge_length, Method method,
                       const IterationCallback& on_iteration, const RefinementOptions& options) {
  constexpr float kFirstBlurDeg = 5;
  const std::vector<FrontierPoint> frontier_points = find_frontier_points(state.views);
  const Box hull_box = bounds(mesh);
  const int iterations = options.paper_iterations;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Mirror mirror(mesh);
    update_gains_and_tones(state, mirror);

    NormalOptions normals = options.normals;
    normals.blur_deg =
        std::lerp(kFirstBlurDeg, normals.blur_deg, float(iteration) / float(std::max(iterations - 1, 1)));
    const std::vector<VertexTarget> targets = method == Method::kPaper ? representative_normals(state, mirror, normals)
                                                                       : oxholm::gaussian_normals(state, mirror);
    if (method == Method::kPaper || method == Method::kOxholm1) {
      fit_to_normals(state.views, mesh, targets, frontier_points, edge_length);
    } else {
      const auto motion = method == Method::kOxholm2 ? oxholm::Motion::kAlongNormals : oxholm::Motion::kFree;
      oxholm::fit_with_priors(mesh, targets, motion, kMaxNormalStepEdges * edge_length, hull_box);
    }
    on_iteration(mesh, float(iteration + 1) / float(iterations));
  }
  return mesh;
}

}  // namespace vrecon::specular
