#include "take/tracking_target.hpp"

#include "geometry/vertex_walk.hpp"
#include "take/mesh_graph.hpp"

namespace vrecon {
namespace {

/// Marching cubes spreads its vertices evenly, so every n-th will do.
std::vector<int> choose_probes(const Adjacency& adjacency, float area_m2) {
  const int count = int(adjacency.starts.size()) - 1;
  const float step = clamp(float(count) * square(TrackingTarget::kProbeSpacingM) / area_m2, 1, float(count));
  std::vector<int> probes;
  for (int i = 0; float(i) * step < float(count); ++i) probes.push_back(int(float(i) * step));
  return probes;
}

std::vector<Vec3> values_at(std::span<const Vec3> values, std::span<const int> indices) {
  std::vector<Vec3> chosen(indices.size());
  std::ranges::transform(indices, chosen.begin(), [&](int i) { return values[i]; });
  return chosen;
}

}  // namespace

TrackingTarget::TrackingTarget(const Painter& painter)
    : painter_(painter),
      normals_(vertex_normals(mesh())),
      area_m2_(float(area_m2(mesh()))),
      probes_(choose_probes(painter.adjacency(), area_m2_)),
      probe_tree_(values_at(mesh().vertices, probes_), values_at(normals_, probes_)) {
  // One pass adds about this share of the area per vertex to the blur's variance along each axis.
  constexpr float kVariancePerPass = 0.6f;
  constexpr float kMostPasses = 100;  // Bounds the time for very small voxels.
  const float pass_m2 = kVariancePerPass * area_m2_ / float(mesh().vertices.size());
  std::vector<Vec3> colors(mesh().colors.size());
  std::ranges::transform(mesh().colors, colors.begin(), to_vec);
  int passes_done = 0;
  for (std::size_t blur = 0; blur < kColorBlursM.size(); ++blur) {
    const int passes = round_int(clamp(square(kColorBlursM[blur]) / pass_m2, 0, kMostPasses));
    diffuse(colors, painter.adjacency(), passes - std::exchange(passes_done, passes));
    blurred_[blur] = colors;
  }
}

int TrackingTarget::find(const Vec3& point_m, const Vec3& normal) const {
  return probes_[probe_tree_.nearest(point_m, normal)];
}

int TrackingTarget::walk(int v, const Vec3& point_m) const {
  return walk_toward(mesh(), painter_.adjacency(), v, point_m);
}

Eigen::Matrix3f TrackingTarget::color_gradient(int blur, int v) const {
  // The least-squares fit to the neighbours. They span only the tangent plane, so the normal is added to them.
  Eigen::Matrix3f moments = Eigen::Matrix3f::Zero(), changes = Eigen::Matrix3f::Zero();
  for (const int n : painter_.adjacency().of(v)) {
    const Vec3 offset_m = mesh().vertices[n] - mesh().vertices[v];
    moments += offset_m * offset_m.transpose();
    changes += (color(blur, n) - color(blur, v)) * offset_m.transpose();
  }
  constexpr float kRidge = 0.02f, kLeastSpreadM2 = 1e-8f;
  const float spread_m2 = moments.trace() + kLeastSpreadM2;
  moments += spread_m2 * (normals_[v] * normals_[v].transpose() + kRidge * Eigen::Matrix3f::Identity());
  return changes * moments.inverse();
}

}  // namespace vrecon
