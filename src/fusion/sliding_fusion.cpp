#include <algorithm>
#include <vrecon/core/error.hpp>

#include "core/launch.hpp"
#include "core/stream.hpp"
#include "fusion/fusion_kernels.hpp"
#include "fusion/view_warps.hpp"

namespace vrecon {
namespace {

/// Asks for a surface to be tracked into those of `frames` in which the same camera has a view.
TrackingRequest make_request(const TrackingGraphs& source, int camera, std::span<const TrackableFrame> frames) {
  TrackingRequest request{.source = &source};
  for (const TrackableFrame& frame : frames) {
    const auto map = std::ranges::find(frame.maps(), camera, &DepthMap::camera);
    if (map != frame.maps().end()) request.targets.push_back(&TrackableSurfaces::of(frame)[map - frame.maps().begin()]);
  }
  return request;
}

/// A CPU copy of a view's surfels, and of where they went in the nearest frames before and after it.
struct FetchedMotion {
  struct Direction {
    float sign = 0;  ///< -1 backward in time, and 1 forward.
    Fetch<TrackedSurfel> tracked;
  };

  int width = 0;
  Fetch<Surfel> surfels;
  std::vector<Direction> directions;

  FetchedMotion(const ViewSurface& surface, std::span<const TrackedSurface> backward,
                std::span<const TrackedSurface> forward)
      : width(surface.surfels().width), surfels(surface.surfels().pixels) {
    if (!backward.empty()) directions.push_back({-1, Fetch(backward[0].surfels.pixels)});
    if (!forward.empty()) directions.push_back({1, Fetch(forward[0].surfels.pixels)});
  }
};

/// Returns DepthMap::motion_m, as the mean of the tracked surfels around each node.
Image<Vec3> average_motion(const DepthMap& map, const FetchedMotion& fetched) {
  constexpr float kStillWeight = 0.05f;  // A node is taken to stand still if far less than a surfel is near it.
  const std::span<const Surfel> surfels = fetched.surfels.values();
  Image<Eigen::Vector4f> sums = make_warp_grid(map, Eigen::Vector4f(0, 0, 0, kStillWeight));
  for (const FetchedMotion::Direction& direction : fetched.directions) {
    const std::span<const TrackedSurfel> tracked = direction.tracked.values();
    for (int i = 0; i < std::ssize(surfels); ++i) {
      if (!surfels[i].valid() || tracked[i].trust == 0) continue;
      const Vec3& point_m = surfels[i].point_m;
      Vec3 moved_m = direction.sign * (warp_point(tracked[i].warp, point_m) - point_m);
      moved_m.head<2>() = (moved_m - moved_m.z() / point_m.z() * point_m).head<2>() * map.median_m / point_m.z();
      for_each_warp_node(surfel_pixel(i % fetched.width, i / fetched.width), [&](int x, int y, float share) {
        sums(x, y) += share * tracked[i].trust * moved_m.homogeneous();
      });
    }
  }
  Image<Vec3> motion_m = make_warp_grid<Vec3>(map, Vec3::Zero());
  for (std::size_t i = 0; i < sums.pixels.size(); ++i) motion_m.pixels[i] = sums.pixels[i].hnormalized();
  return motion_m;
}

std::vector<SurfelMotion> list_motion(const Viewpoint& viewpoint, const FetchedMotion& fetched) {
  const std::span<const Surfel> surfels = fetched.surfels.values();
  std::vector<SurfelMotion> motion;
  for (const Surfel& surfel : surfels) {
    if (surfel.valid()) motion.push_back({viewpoint.rotation.transpose() * surfel.point_m + viewpoint.center_m});
  }
  for (const FetchedMotion::Direction& direction : fetched.directions) {
    const std::span<const TrackedSurfel> tracked = direction.tracked.values();
    auto next = motion.begin();
    for (std::size_t i = 0; i < surfels.size(); ++i) {
      if (!surfels[i].valid()) continue;
      (direction.sign < 0 ? next->backward_m : next->forward_m) =
          viewpoint.rotation.transpose() * (warp_point(tracked[i].warp, surfels[i].point_m) - surfels[i].point_m);
      (direction.sign < 0 ? next->backward_trust : next->forward_trust) = tracked[i].trust;
      ++next;
    }
  }
  return motion;
}

}  // namespace

/// The surfaces point into the maps, so the two live and die together.
struct TrackableFrame::Contents {
  std::vector<DepthMap> maps;
  std::vector<ViewSurface> surfaces;

  explicit Contents(std::vector<DepthMap> given) : maps(std::move(given)), surfaces(maps.size()) {
    if (maps.empty()) return;
    for_each_on(maps[0].device(), std::ssize(maps), [&](std::int64_t v) { surfaces[v] = ViewSurface(maps[v]); });
  }
};

TrackableFrame::TrackableFrame(std::vector<DepthMap> maps)
    : contents_(std::make_shared<const Contents>(std::move(maps))) {}

const std::vector<DepthMap>& TrackableFrame::maps() const { return contents_->maps; }
const std::vector<ViewSurface>& TrackableSurfaces::of(const TrackableFrame& frame) { return frame.contents_->surfaces; }

FusedViews fuse_window(const TrackableFrame& current, const std::vector<TrackableFrame>& before,
                       const std::vector<TrackableFrame>& after, const SlidingFusionOptions& options) {
  check_settings(options);
  if (before.size() + after.size() >= kMaxWindow) {
    throw Error("the window is {} frames; the limit is {}", before.size() + after.size() + 1, kMaxWindow);
  }
  std::vector<DepthMap> fused = current.maps();
  const std::vector<TrackingGraphs> graphs = build_graphs(TrackableSurfaces::of(current));

  // Request 2 v tracks view v backward in time, and request 2 v + 1 forward.
  std::vector<TrackingRequest> requests;
  for (std::size_t v = 0; v < fused.size(); ++v) {
    requests.push_back(make_request(graphs[v], fused[v].camera, before));
    requests.push_back(make_request(graphs[v], fused[v].camera, after));
  }
  const std::vector<std::vector<TrackedSurface>> results = track(requests, {options});

  std::vector<FetchedMotion> motions;
  std::vector<Fetch<float>> trusts;
  float total_surfels = 1e-6f;  // The share is then 0 if there is no neighbour.
  for (std::size_t v = 0; v < fused.size(); ++v) {
    RenderFusedDepth kernel{.current = TrackableSurfaces::of(current)[v].view(), .depth_m = fused[v].depth_m.span()};
    for (const std::size_t r : {2 * v, 2 * v + 1}) {
      for (std::size_t t = 0; t < results[r].size(); ++t) {
        kernel.neighbours[kernel.neighbour_count++] = {.measured = requests[r].targets[t]->view().measured,
                                                       .tracked = results[r][t].surfels.view()};
        trusts.emplace_back(results[r][t].total_trust);
        total_surfels += float(graphs[v].fine.view.valid_surfel_count);
      }
    }
    launch(fused[v].device(), kernel.depth_m.width, kernel.depth_m.height, kernel);
    motions.emplace_back(TrackableSurfaces::of(current)[v], results[2 * v], results[2 * v + 1]);
  }
  std::vector<std::vector<SurfelMotion>> motion(fused.size());
  for_each_on(fused.empty() ? Device::kCpu : fused[0].device(), std::ssize(fused), [&](std::int64_t v) {
    fused[v].motion_m = average_motion(fused[v], motions[v]);
    motion[v] = list_motion(fused[v].crop.viewpoint, motions[v]);
  });
  float total_trust = 0;
  for (const Fetch<float>& trust : trusts) total_trust += trust.values()[0];
  return {.maps = std::move(fused), .tracked_share = total_trust / total_surfels, .motion = std::move(motion)};
}

}  // namespace vrecon
