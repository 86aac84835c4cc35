#include <algorithm>
#include <vrecon/core/error.hpp>

#include "core/launch.hpp"
#include "fusion/fusion_kernels.hpp"

namespace vrecon {
namespace {

TrackingRequest trail_through(std::span<const TrackableFrame> frames, int camera, const TrackingGraphs& source) {
  TrackingRequest trail{&source};
  for (const TrackableFrame& frame : frames) {
    const auto map = std::ranges::find(frame.maps(), camera, &DepthMap::camera);
    if (map != frame.maps().end()) trail.targets.push_back(&frame.surfaces()[map - frame.maps().begin()]);
  }
  return trail;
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
  std::vector<TrackingRequest> trails;
  for (std::size_t v = 0; v < fused.size(); ++v) {
    for (const auto* side : {&before, &after}) trails.push_back(trail_through(*side, fused[v].camera, graphs[v]));
  }
  const std::vector<std::vector<Tracked>> tracks = track(trails);

  float held = 0, surfels = 1e-6f;
  for (std::size_t v = 0; v < fused.size(); ++v) {
    RenderFusedDepth kernel{.own = current.surfaces()[v].view(), .depth_m = fused[v].depth_m.span()};
    for (const std::size_t t : {2 * v, 2 * v + 1}) {
      for (std::size_t n = 0; n < tracks[t].size(); ++n) {
        kernel.neighbours[kernel.count++] = {trails[t].targets[n]->view().measured, tracks[t][n].surfels.view()};
        held += tracks[t][n].held;
        surfels += float(graphs[v].fine.view.anchor_count);
      }
    }
    launch(fused[v].device(), kernel.depth_m.width, kernel.depth_m.height, kernel);
  }
  return {std::move(fused), held / surfels};
}

}  // namespace vrecon
