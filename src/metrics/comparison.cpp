#include <nanoflann.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/metrics/comparison.hpp>

#include "geometry/triangle_tree.hpp"
#include "metrics/surface_samples.hpp"

namespace vrecon {
namespace {

/// From each sample of one mesh to the nearest place on the other.
struct Matches {
  Eigen::ArrayXd distances_m, cosines;

  explicit Matches(std::int64_t count) : distances_m(count), cosines(count) {}
};

Matches match_triangles(const SurfaceSamples& samples, const Mesh& mesh) {
  const TriangleTree tree(mesh);
  Matches matches(std::ssize(samples.points_m));
  parallel_for(matches.cosines.size(), [&](std::int64_t i) {
    const TriangleTree::Closest closest = tree.closest(samples.points_m[i]);
    if (closest.face < 0) throw Error("the meshes are too far apart to measure; expected coordinates in metres");
    matches.distances_m[i] = closest.distance_m;
    matches.cosines[i] = std::abs(samples.normals[i].dot(mesh.area_vector(mesh.faces[closest.face]).normalized()));
  });
  return matches;
}

Matches match_points(const SurfaceSamples& samples, const SurfaceSamples& others) {
  using Points = Eigen::Matrix<float, Eigen::Dynamic, 3, Eigen::RowMajor>;
  const Points points = Points::Map(others.points_m[0].data(), std::ssize(others.points_m), 3);
  const nanoflann::KDTreeEigenMatrixAdaptor<Points, 3, nanoflann::metric_L2_Simple> tree(3, points);
  Matches matches(std::ssize(samples.points_m));
  parallel_for(matches.cosines.size(), [&](std::int64_t i) {
    Eigen::Index nearest = 0;
    float distance2 = 0;
    tree.query(samples.points_m[i].data(), 1, &nearest, &distance2);
    matches.distances_m[i] = std::sqrt(distance2);
    matches.cosines[i] = std::abs(samples.normals[i].dot(others.normals[nearest]));
  });
  return matches;
}

}  // namespace

Comparison compare(const Mesh& result, const Mesh& truth, const ComparisonOptions& options) {
  if (options.samples < 1) throw Error("{} samples were asked for; expected at least 1", options.samples);
  Random random(0);
  const SurfaceSamples on_result = sample_surface(result, options.samples, random);
  const SurfaceSamples on_truth = sample_surface(truth, options.samples, random);
  const Matches out = options.point_to_point ? match_points(on_result, on_truth) : match_triangles(on_result, truth);
  const Matches back = options.point_to_point ? match_points(on_truth, on_result) : match_triangles(on_truth, result);

  const auto near = [](const Matches& matches) { return (matches.distances_m < 0.005).cast<double>().mean(); };
  const auto angle_rad = [](const Matches& matches) { return matches.cosines.min(1).acos().mean(); };
  return {.p2s_mm = 1000 * out.distances_m.mean(),
          .chamfer_mm = 500 * (out.distances_m.mean() + back.distances_m.mean()),
          .normal_consistency = (out.cosines.mean() + back.cosines.mean()) / 2,
          .normal_error_deg = 90 / std::numbers::pi * (angle_rad(out) + angle_rad(back)),
          .fscore_5mm = 2 * near(out) * near(back) / std::max(near(out) + near(back), 1e-9)};
}

}  // namespace vrecon
