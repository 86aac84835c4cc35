#include <algorithm>

#include "core/launch.hpp"
#include "core/statistics.hpp"
#include "depth/depth_filter.hpp"
#include "depth/depth_kernels.hpp"

namespace vrecon {
namespace {

constexpr float kWantedPixelM = 0.0045f;
constexpr float kMostPixels = 2e6f;  // In a crop; a larger one is binned further.

struct Extent {
  Eigen::AlignedBox2i box_px;
  float median = 0;  ///< In the depth image's unit.
};

Extent find_extent(const View& view) {
  Extent extent;
  std::vector<std::uint16_t> depths;
  const int stride = 1 + view.mask.width / 256;
  for (int y = 0; y < view.mask.height; ++y) {
    const std::uint8_t* row = &view.mask(0, y);
    int first = 0, last = view.mask.width - 1;
    while (first <= last && row[first] == 0) ++first;
    if (first > last) continue;
    while (row[last] == 0) --last;
    extent.box_px.extend(Eigen::Vector2i(first, y)).extend(Eigen::Vector2i(last, y));
    for (int x = first + y % stride; x <= last; x += stride) {
      if (row[x] != 0 && view.depth(x, y) != 0) depths.push_back(view.depth(x, y));
    }
  }
  if (!depths.empty()) extent.median = quantile(depths, 0.5f);
  return extent;
}

/// Drops all but the subject, and finds the free space. Returns whether any depth is left.
bool clean(DepthMap& map) {
  constexpr int kEdgeLossPx = 2;  // Cameras lose this much along every edge.
  const Device device = map.device();
  const int width = map.depth_m.width;
  const std::int64_t count = map.depth_m.area(), inner = count - 2 * width;
  Buffer<int> parents = count_up(device, count), any(device, 1, 0);
  Buffer<Patches::Size> sizes(device, count, {});
  const Patches patches{map.depth_m.pixels.data(), map.mask.pixels.data(), width,
                        0.01f + 4 * map.pixel_m,   {parents.data()},       sizes.data()};
  map.free_m = {device, width, map.depth_m.height};
  launch(device, inner, JoinPatches{patches});
  launch(device, inner / kFilterMargin, MeasurePatches{patches});
  launch(device, count, KeepPatches{patches, map.free_m.pixels.data(), any.data()});
  erode(map.free_m, kEdgeLossPx);
  launch(device, count, MarkFreeSpace{patches.depth_m, patches.mask, map.free_m.pixels.data()});
  erode(map.free_m, std::clamp(round_int(kFreeMarginM / map.pixel_m), kEdgeLossPx + 1, 10));
  return any.read(0) != 0;
}

}  // namespace

DepthMap DepthMap::to(Device device) const {
  return {camera, crop, median_m, pixel_m, depth_m.to(device), mask.to(device), hidden.to(device), free_m.to(device)};
}

Emptied prepare_depth(const View& view, const Camera& camera, DepthMap& map, Device device) {
  if (view.depth.empty()) return Emptied::kDropped;
  const Extent extent = find_extent(view);
  const Eigen::AlignedBox2i& box = extent.box_px;
  if (box.isEmpty()) return Emptied::kByMask;
  if (extent.median == 0) return Emptied::kByMissingDepth;

  const Lens& whole = camera.depth;
  map.median_m = extent.median * camera.depth_unit_m;
  const float native_m = map.median_m / std::sqrt(whole.fx * whole.fy);
  const float wanted = std::max(kWantedPixelM / native_m + 0.35f, 1 + std::sqrt(float(box.volume()) / kMostPixels));
  const int factor = int(clamp(wanted, 1, float(std::min({32, whole.width, whole.height}))));
  map.pixel_m = native_m * float(factor);

  Lens lens = whole.binned(factor);
  const Eigen::Vector2i corner = (box.min() / factor).array() - kFilterMargin;
  const Eigen::Vector2i size = (box.max() / factor - corner).array() + 1 + kFilterMargin;
  map.crop.first_px = -corner.cast<float>().array() - 0.5f;
  map.crop.last_px = map.crop.first_px + Vec2(float(lens.width), float(lens.height));
  map.crop.viewpoint = camera.depth_viewpoint();
  lens.width = (size.x() + kFilterMargin - 1) / kFilterMargin * kFilterMargin;
  lens.height = size.y();
  lens.cx -= float(corner.x());
  lens.cy -= float(corner.y());
  map.crop.viewpoint.lens = lens;

  map.depth_m = {device, lens.width, lens.height};
  map.mask = {device, lens.width, lens.height};
  map.hidden = {device, view.hidden.empty() ? 0 : lens.width, view.hidden.empty() ? 0 : lens.height};
  const DeviceImageRef depth(device, view.depth);
  const DeviceImageRef mask(device, view.mask), hidden(device, view.hidden);
  launch(device, lens.width, lens.height,
         BinDepth{depth.view(), mask.view(), hidden.view(), camera.depth_unit_m, factor, corner.x(), corner.y(),
                  map.depth_m.span(), map.mask.span(), map.hidden.span()});
  return clean(map) ? Emptied::kNo : Emptied::kByCleaning;
}

std::vector<Emptied> prepare_views(const FrameSet& frame, const Rig& rig, std::vector<DepthMap>& maps, Device device) {
  std::vector<Emptied> steps(frame.views.size());
  maps.resize(steps.size());
  parallel_for(std::ssize(steps), [&](std::int64_t c) {
    steps[c] = prepare_depth(frame.views[c], rig.cameras[c], maps[c], device);
    maps[c].camera = int(c);
  });
  std::erase_if(maps, [&](const DepthMap& map) { return steps[map.camera] != Emptied::kNo; });
  return steps;
}

std::vector<Vec3> measured_points(const DepthMap& map, int step) {
  const Image<float> depth_m = map.depth_m.download();
  std::vector<Vec3> points_m;
  for (int y = 0; y < map.depth_m.height; y += step) {
    for (int x = 0; x < map.depth_m.width; x += step) {
      const float z = depth_m(x, y);
      if (z > 0) points_m.push_back(map.crop.viewpoint.unproject(float(x), float(y), z));
    }
  }
  return points_m;
}

}  // namespace vrecon
