#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>

namespace vrecon {
namespace {

struct Tracked {
  const ViewSurface* target;
  Image<TrackedSurfel> surfels;
};

std::vector<Tracked> track_through(std::span<const TrackableFrame* const> frames, int camera, Tracker tracker) {
  std::vector<Tracked> results;
  for (const TrackableFrame* frame : frames) {
    const auto map = std::ranges::find(frame->maps, camera, &DepthMap::camera);
    if (map == frame->maps.end()) continue;
    const ViewSurface& target = frame->surfaces[map - frame->maps.begin()];
    results.push_back({&target, tracker.track(target)});
  }
  return results;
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
  const std::int64_t views = std::ssize(current.maps);
  fused.resize(views);
  std::vector<TrackingGraphs> graphs(views);
  parallel_for(views, [&](std::int64_t v) {
    fused[v] = current.maps[v];
    graphs[v] = TrackingGraphs(current.surfaces[v]);
  });
  std::vector<std::vector<Tracked>> tracks(2 * views);
  parallel_for(2 * views, [&](std::int64_t task) {
    const std::int64_t v = task / 2;
    tracks[task] =
        track_through(task % 2 == 0 ? before : after, current.maps[v].camera, {current.surfaces[v], graphs[v]});
  });

  float held = 0, surfels = 1e-6f;
  for (std::int64_t v = 0; v < views; ++v) {
    RenderFusedDepth kernel{.own = current.surfaces[v].view(), .depth_m = fused[v].depth_m.span()};
    for (const std::vector<Tracked>& side : std::span(tracks).subspan(2 * v, 2)) {
      for (const Tracked& tracked : side) {
        kernel.neighbours[kernel.count++] = {tracked.target->view().measured, tracked.surfels.view()};
        for (const DeformationGraph::Anchor& anchor : graphs[v].fine.anchors)
          held += tracked.surfels.pixels[anchor.surfel].trust;
        surfels += float(graphs[v].fine.anchors.size());
      }
    }
    parallel_for(kernel.depth_m.height, [&](std::int64_t y) {
      for (int x = 0; x < kernel.depth_m.width; ++x) kernel.render(x, int(y));
    });
  }
  return held / surfels;
}

}  // namespace vrecon
