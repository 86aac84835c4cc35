#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/launch.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>

namespace vrecon {
namespace {

Trail trail_through(std::span<const TrackableFrame* const> frames, int camera, const TrackingGraphs& source) {
  Trail trail{&source};
  for (const TrackableFrame* frame : frames) {
    const auto map = std::ranges::find(frame->maps, camera, &DepthMap::camera);
    if (map != frame->maps.end()) trail.targets.push_back(&frame->surfaces[map - frame->maps.begin()]);
  }
  return trail;
}

}  // namespace

void TrackableFrame::build_surfaces() {
  surfaces.resize(maps.size());
  parallel_for(std::ssize(maps), [&](std::int64_t v) { surfaces[v].build(maps[v]); });
}

float fuse_window(const TrackableFrame& current, std::span<const TrackableFrame* const> before,
                  std::span<const TrackableFrame* const> after, std::vector<DepthMap>& fused) {
  if (before.size() + after.size() >= kMaxWindow) {
    throw Error("the window is {} frames; the limit is {}", before.size() + after.size() + 1, kMaxWindow);
  }
  fused = current.maps;
  const std::vector<TrackingGraphs> graphs = build_graphs(current.surfaces);
  std::vector<Trail> trails;
  for (std::size_t v = 0; v < fused.size(); ++v) {
    for (const auto& side : {before, after}) trails.push_back(trail_through(side, fused[v].camera, graphs[v]));
  }
  const std::vector<std::vector<Tracked>> tracks = track(trails);

  float held = 0, surfels = 1e-6f;
  for (std::size_t v = 0; v < fused.size(); ++v) {
    RenderFusedDepth kernel{.own = current.surfaces[v].view(), .depth_m = fused[v].depth_m.span()};
    for (const std::size_t t : {2 * v, 2 * v + 1}) {
      for (std::size_t n = 0; n < tracks[t].size(); ++n) {
        kernel.neighbours[kernel.count++] = {trails[t].targets[n]->view().measured, tracks[t][n].surfels.view()};
        held += tracks[t][n].held;
        surfels += float(graphs[v].fine.view.anchor_count);
      }
    }
    launch(fused[v].device(), kernel.depth_m.width, kernel.depth_m.height, kernel);
  }
  return held / surfels;
}

}  // namespace vrecon
