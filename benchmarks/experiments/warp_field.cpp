#include "warp_field.hpp"

#include <algorithm>

namespace vrecon::experiments {
namespace {

constexpr float kSpacingM = 0.04f;           // A new node is at least this far from the others.
constexpr float kReachM = 2 * kSpacingM;     // A node moves the space within this distance.
constexpr std::size_t kNodeTrialStride = 7;  // One in this many vertices is tried as a node.

/// A weighted sum of homogeneous motions, whose last entry is the sum of the weights.
using WeightedMotion = Eigen::Matrix4f;

/// Returns the motion that one camera's tracking found at a point, in the world's frame. Its weight is 0 if the camera
/// does not see the point, and grows with the tracker's trust and with how squarely the surface faces the camera.
WeightedMotion observed_motion(const ViewSurface& surface, const Viewpoint& viewpoint, const TrackedSurface& tracked,
                               const Vec3& point_m) {
  constexpr float kVisibleWithinM = 0.025f;
  constexpr float kUntrustedWeight = 0.1f;
  Pose camera_from_world(viewpoint.rotation), motion = Pose::Identity();
  camera_from_world.translate(-viewpoint.center_m);
  const Vec3 local_m = camera_from_world * point_m;
  const Vec3 projected = surface.view().measured.crop.locate(local_m);
  const int x = int(projected.x()) / kSurfelPx, y = int(projected.y()) / kSurfelPx;
  const ImageView<const Surfel>& surfels = surface.view().surfels;
  if (!surfels.contains(x, y) || (surfels(x, y).point_m - local_m).norm() > kVisibleWithinM)
    return WeightedMotion::Zero();
  motion.affine() = tracked.surfels(x, y).warp;
  const float weight = (kUntrustedWeight + tracked.surfels(x, y).trust) * square(surfels(x, y).normal.z());
  return weight * (camera_from_world.inverse() * motion * camera_from_world).matrix();
}

}  // namespace

std::vector<int> WarpField::nodes_within(const Vec3& key_m, float reach_m) const {
  std::vector<int> near;
  for (int n = 0; n < std::ssize(nodes_); ++n) {
    if ((nodes_[n].key_m - key_m).squaredNorm() < square(reach_m)) near.push_back(n);
  }
  return near;
}

void WarpField::cover(const Mesh& key) {
  for (std::size_t v = 0; v < key.vertices.size(); v += kNodeTrialStride) {
    const Vec3& key_m = key.vertices[v];
    const auto distance_m = [&](const KeyNode& node) { return (node.key_m - key_m).norm(); };
    const auto nearest = std::ranges::min_element(nodes_, {}, distance_m);
    if (nodes_.empty()) {
      nodes_.push_back({key_m, Pose::Identity()});
    } else if (distance_m(*nearest) > kSpacingM) {
      nodes_.push_back({key_m, nearest->live_from_key});
    }
  }
}

void WarpField::follow(const TrackableFrame& model, const TrackableFrame& frame) {
  constexpr float kNeighbourWeight = 0.01f;  // Small, so that a node which is seen keeps its own motion.
  constexpr int kSmoothingSweeps = 10;
  const std::vector<TrackingGraphs> graphs = build_graphs(TrackableSurfaces::of(model));
  std::vector<TrackingRequest> requests(graphs.size());
  for (std::size_t v = 0; v < requests.size(); ++v) {
    requests[v].source = &graphs[v];
    const auto map = std::ranges::find(frame.maps(), model.maps()[v].camera, &DepthMap::camera);
    if (map != frame.maps().end()) requests[v].targets = {&TrackableSurfaces::of(frame)[map - frame.maps().begin()]};
  }
  const std::vector<std::vector<TrackedSurface>> results = track(requests);

  // Sum what the cameras observed at each node.
  std::vector<WeightedMotion> observed(nodes_.size(), 1e-9f * WeightedMotion::Identity());
  std::vector<std::vector<int>> neighbours;
  for (std::size_t n = 0; n < nodes_.size(); ++n) {
    neighbours.push_back(nodes_within(nodes_[n].key_m, kReachM));
    for (std::size_t v = 0; v < results.size(); ++v) {
      for (const TrackedSurface& tracked : results[v])
        observed[n] += observed_motion(TrackableSurfaces::of(model)[v], model.maps()[v].crop.viewpoint, tracked,
                                       nodes_[n].live_from_key * nodes_[n].key_m);
    }
  }

  // Spread the motions to the nodes that no camera sees.
  std::vector<WeightedMotion> smoothed = observed;
  for (int sweep = 0; sweep < kSmoothingSweeps; ++sweep) {
    const std::vector<WeightedMotion> before = std::exchange(smoothed, observed);
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      for (const int next : neighbours[n])
        smoothed[n] += kNeighbourWeight * before[next] / (before[next](3, 3) + 1e-3f);
    }
  }

  // Apply each mean motion, and make the result rigid again.
  for (std::size_t n = 0; n < nodes_.size(); ++n) {
    auto& [key_m, live_from_key] = nodes_[n];
    const Eigen::Affine3f moved(WeightedMotion(smoothed[n] / smoothed[n](3, 3) * live_from_key.matrix()));
    live_from_key.linear() = moved.rotation();
    live_from_key.translation() = moved * key_m - live_from_key.linear() * key_m;
  }
}

void WarpField::carry(std::span<Vec3> points_m) const {
  Box box;
  for (const Vec3& point_m : points_m) box.extend(point_m);
  const std::vector<int> near = nodes_within(box.center(), kReachM + box.diagonal().norm() / 2);
  for (Vec3& point_m : points_m) {
    Vec3 sum_m = Vec3::Zero();
    float total = 0;
    for (const int n : near) {
      const float closeness = 1 - (nodes_[n].key_m - point_m).squaredNorm() / square(kReachM);
      if (closeness <= 0) continue;
      const float weight = square(square(closeness));
      sum_m += weight * (nodes_[n].live_from_key * point_m);
      total += weight;
    }
    point_m = total > 0 ? Vec3(sum_m / total) : Vec3::Constant(NAN);
  }
}

}  // namespace vrecon::experiments
