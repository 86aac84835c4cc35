#include "geometry/triangle_tree.hpp"
#include "specular/frontier.hpp"
#include "specular/hull.hpp"
#include "specular/mesh_repair.hpp"
#include "specular/normal_distribution.hpp"
#include "specular/oxholm.hpp"
#include "specular/refinement.hpp"
#include "specular/remeshing.hpp"

namespace vrecon::specular {
namespace {

/// Draws the vertex nearest to each frontier point into that point's tangent plane.
std::vector<Anchor> frontier_anchors(const Mesh& mesh, std::span<const Vec3> directions,
                                     std::span<const FrontierPoint> points, float edge) {
  constexpr float kWeight = 10;
  const TriangleTree tree(mesh);
  std::vector<Anchor> anchors;
  for (const FrontierPoint& frontier : points) {
    const Vec3 point = frontier.point();
    const int face = tree.closest(point, 2 * edge).face;
    if (face < 0) continue;
    const int v = *std::ranges::min_element(mesh.faces[face], {},
                                            [&](int corner) { return (mesh.vertices[corner] - point).norm(); });
    anchors.push_back({v, frontier.normal.dot(point - mesh.vertices[v]), kWeight * edge / (1 + square(frontier.gap())),
                       frontier.normal.dot(directions[v])});
  }
  return anchors;
}

}  // namespace

Mesh refine_by_normals(Scene& scene, const Environment& environment, Mesh mesh, float edge, const Watcher& watcher,
                       Method method) {
  constexpr int kIterations = 5;
  constexpr float kFirstBlurDeg = 5, kLastBlurDeg = 2;
  constexpr float kVolumeWeight = 0.05f;  // Each vertex pays for the volume that it sweeps.
  const std::vector<FrontierPoint> frontier = find_frontier_points(scene);
  const Box hull_box = bounds(mesh);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const float blur_deg = std::lerp(kFirstBlurDeg, kLastBlurDeg, float(iteration) / (kIterations - 1));
    const Mirror mirror(mesh);
    scene.develop(0);
    refine_gains(scene, compare_reflections(scene, environment, mirror, find_visibility(scene, mirror), {0, 0.02f}),
                 true);
    scene.develop(0);
    const std::vector<VertexTarget> wishes =
        method == Method::kPaper ? representative_normals(scene, environment, mirror, blur_deg * kPi / 180)
                                 : gaussian_normals(scene, environment, mirror);
    if (method == Method::kOxholm2 || method == Method::kOxholm3) {
      fit_with_priors(mesh, wishes, method == Method::kOxholm2, 2 * edge);
      recenter_and_rescale(mesh, hull_box);
    } else {
      SurfaceFit fit(mesh);
      fit_wishes(fit, mesh, wishes, frontier_anchors(mesh, fit.directions(), frontier, edge),
                 {50, 0.3f, kVolumeWeight});
      fit.apply(2 * edge);
      keep_inside_hull(scene, mesh);
      mesh = remesh(mesh, edge);
      untangle(mesh, edge);
    }
    watcher(mesh, float(iteration + 1) / kIterations);
  }
  return mesh;
}

}  // namespace vrecon::specular
