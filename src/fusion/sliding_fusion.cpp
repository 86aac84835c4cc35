#include <algorithm>
#include <vrecon/core/error.hpp>

#include "core/launch.hpp"
#include "fusion/fusion_kernels.hpp"

namespace vrecon {
namespace {

/// Asks for a surface to be tracked into those of `frames` in which the same camera has a view.
TrackingRequest make_request(const TrackingGraphs& source, int camera, std::span<const TrackableFrame> frames) {
  TrackingRequest request{.source = &source};
  for (const TrackableFrame& frame : frames) {
    const auto map = std::ranges::find(frame.maps(), camera, &DepthMap::camera);
    if (map != frame.maps().end()) request.targets.push_back(&frame.surfaces()[map - frame.maps().begin()]);
  }
  return request;
}

}  // namespace

/// The surfaces point into the maps, so the two live and die together.
struct TrackableFrame::Contents {
  std::vector<DepthMap> maps;
  std::vector<ViewSurface> surfaces;

  explicit Contents(std::vector<DepthMap> given) : maps(std::move(given)), surfaces(maps.size()) {
    parallel_for(std::ssize(maps), [&](std::int64_t v) { surfaces[v] = ViewSurface(maps[v]); });
  }
};

TrackableFrame::TrackableFrame(std::vector<DepthMap> maps)
    : contents_(std::make_shared<const Contents>(std::move(maps))) {}

const std::vector<DepthMap>& TrackableFrame::maps() const { return contents_->maps; }
const std::vector<ViewSurface>& TrackableFrame::surfaces() const { return contents_->surfaces; }

FusedViews fuse_window(const TrackableFrame& current, const std::vector<TrackableFrame>& before,
                       const std::vector<TrackableFrame>& after) {
  if (before.size() + after.size() >= kMaxWindow) {
    throw Error("the window is {} frames; the limit is {}", before.size() + after.size() + 1, kMaxWindow);
  }
  std::vector<DepthMap> fused = current.maps();
  const std::vector<TrackingGraphs> graphs = build_graphs(current.surfaces());

  // Request 2 v tracks view v backward in time, and request 2 v + 1 forward.
  std::vector<TrackingRequest> requests;
  for (std::size_t v = 0; v < fused.size(); ++v) {
    requests.push_back(make_request(graphs[v], fused[v].camera, before));
    requests.push_back(make_request(graphs[v], fused[v].camera, after));
  }
  const std::vector<std::vector<TrackedSurface>> results = track(requests);

  float total_trust = 0;
  float total_surfels = 1e-6f;  // The share is then 0 if there is no neighbour.
  for (std::size_t v = 0; v < fused.size(); ++v) {
    RenderFusedDepth kernel{.current = current.surfaces()[v].view(), .depth_m = fused[v].depth_m.span()};
    for (const std::size_t r : {2 * v, 2 * v + 1}) {
      for (std::size_t t = 0; t < results[r].size(); ++t) {
        kernel.neighbours[kernel.neighbour_count++] = {.measured = requests[r].targets[t]->view().measured,
                                                       .tracked = results[r][t].surfels.view()};
        total_trust += results[r][t].total_trust;
        total_surfels += float(graphs[v].fine.view.valid_surfel_count);
      }
    }
    launch(fused[v].device(), kernel.depth_m.width, kernel.depth_m.height, kernel);
  }
  return {.maps = std::move(fused), .tracked_share = total_trust / total_surfels};
}

}  // namespace vrecon
