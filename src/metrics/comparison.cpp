#include <nanoflann.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/metrics/comparison.hpp>

#include "geometry/triangle_tree.hpp"
#include "metrics/surface_samples.hpp"

namespace vrecon {
namespace {

/// For each sample of one mesh, the distance to the nearest place on the other, and the |cosine| between their normals.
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
  const Matches to_truth =
      options.point_to_point ? match_points(on_result, on_truth) : match_triangles(on_result, truth);
  const Matches to_result =
      options.point_to_point ? match_points(on_truth, on_result) : match_triangles(on_truth, result);

  constexpr double kFscoreThresholdM = 0.005;
  constexpr double kMmPerM = 1000, kDegPerRad = 180 / std::numbers::pi;
  const auto share_near = [](const Matches& matches) {
    return (matches.distances_m < double{kFscoreThresholdM}).cast<double>().mean();
  };
  const auto mean_angle_rad = [](const Matches& matches) { return matches.cosines.min(1).acos().mean(); };
  const double precision = share_near(to_truth), recall = share_near(to_result);
  return {.p2s_mm = kMmPerM * to_truth.distances_m.mean(),
          .chamfer_mm = kMmPerM * (to_truth.distances_m.mean() + to_result.distances_m.mean()) / 2,
          .normal_consistency = (to_truth.cosines.mean() + to_result.cosines.mean()) / 2,
          .normal_error_deg = kDegPerRad * (mean_angle_rad(to_truth) + mean_angle_rad(to_result)) / 2,
          .fscore_5mm = 2 * precision * recall / std::max(precision + recall, 1e-9)};
}

}  // namespace vrecon
