#include <algorithm>
#include <cstring>
#include <vrecon/core/error.hpp>
#include <vrecon/depth/depth_map.hpp>

#include "core/launch.hpp"
#include "core/statistics.hpp"
#include "core/stream.hpp"
#include "depth/depth_filter.hpp"
#include "depth/depth_kernels.hpp"

namespace vrecon {
namespace {

struct Extent {
  Eigen::AlignedBox2i box_px;  ///< The mask's bounding box.
  float median = 0;            ///< In the depth image's unit, or 0 if there is none.
};

Extent find_extent(const View& view) {
  constexpr int kMaxSamplesPerRow = 256;  // The median needs only some of the pixels.
  Extent extent;
  std::vector<std::uint16_t> depths;
  const int stride = 1 + view.mask.width / kMaxSamplesPerRow;
  for (int y = 0; y < view.mask.height; ++y) {
    const std::uint8_t* row = &view.mask(0, y);
    // Most of a mask is empty, and that is passed over a word at a time.
    constexpr int kWordPx = sizeof(std::uint64_t);
    const auto is_empty_word = [&](int x) {
      return std::memcmp(row + x, std::array<char, kWordPx>{}.data(), kWordPx) == 0;
    };
    int first = 0, last = view.mask.width - 1;
    while (first + kWordPx <= last && is_empty_word(first)) first += kWordPx;
    while (last - kWordPx >= first && is_empty_word(last + 1 - kWordPx)) last -= kWordPx;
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

/// Returns how many pixels along each side are binned into one, where a pixel is `native_pixel_m` wide on the subject.
int choose_bin_factor(const Lens& lens, const Eigen::AlignedBox2i& box_px, float native_pixel_m, float wanted_pixel_m) {
  constexpr float kRoundingBias = 0.35f;  // The factor rounds up only from 0.65, which favours finer pixels.
  constexpr float kMaxCropPixels = 2e6f;  // A larger crop is binned further.
  constexpr int kMaxFactor = 32;
  const float for_pixel_size = wanted_pixel_m / native_pixel_m + kRoundingBias;
  const float for_crop_size = 1 + std::sqrt(float(box_px.volume()) / kMaxCropPixels);
  const int limit = std::min({kMaxFactor, lens.width, lens.height});
  return int(clamp(std::max(for_pixel_size, for_crop_size), 1, float(limit)));
}

/// Drops all patches but the subject's, and finds the free space. Returns one value: whether any depth is left.
Buffer<int> clean(DepthMap& map) {
  // A patch ends where the depth jumps by more than a fixed allowance for noise, plus a slope of 4 (76 degrees).
  constexpr float kNoiseStepM = 0.01f, kMaxSlope = 4;
  constexpr int kEdgeLossPx = 2;  // Cameras lose this much along every edge, so a narrower hole means nothing.
  constexpr int kMaxFreeMarginPx = 10;

  const Device device = map.device();
  const int width = map.depth_m.width;
  const std::int64_t count = map.depth_m.area();
  const std::int64_t inner_count = count - 2 * width;  // Without the first and the last row.
  Buffer<int> parents = count_up(device, count), any_kept(device, 1, 0);
  Buffer<Patches::Size> sizes(device, count, {});
  const Patches patches{.depth_m = map.depth_m.pixels.data(),
                        .mask = map.mask.pixels.data(),
                        .width = width,
                        .step_m = kNoiseStepM + kMaxSlope * map.pixel_m,
                        .sets = {parents.data()},
                        .sizes = sizes.data()};
  map.free_m = {device, width, map.depth_m.height};
  launch(device, inner_count, JoinPatches{patches});
  launch(device, inner_count / kFilterMargin, MeasurePatches{patches});
  launch(device, count, KeepPatches{patches, map.free_m.pixels.data(), any_kept.data()});

  // The first erosion closes the narrow holes. The second keeps the free space a margin away from the subject.
  erode(map.free_m, kEdgeLossPx);
  launch(device, count,
         MarkFreeSpace{.depth_m = patches.depth_m, .mask = patches.mask, .free_m = map.free_m.pixels.data()});
  erode(map.free_m, std::clamp(round_int(kFreeMarginM / map.pixel_m), kEdgeLossPx + 1, kMaxFreeMarginPx));
  return any_kept;
}

/// The status of a view that a GPU may still be cleaning.
struct PendingStatus {
  PrepareStatus known = PrepareStatus::kOk;
  Buffer<int> any_kept;  ///< The result of clean(), if it came to that.
  Fetch<int> fetch{any_kept};

  PrepareStatus await() const {
    return any_kept.empty() || fetch.values()[0] != 0 ? known : PrepareStatus::kDepthRemoved;
  }
};

PendingStatus start_preparing(const View& view, const Camera& camera, DepthMap& map, Device device, float pixel_m) {
  if (view.depth.empty()) return {PrepareStatus::kDropped};
  const Extent extent = find_extent(view);
  const Eigen::AlignedBox2i& box = extent.box_px;
  if (box.isEmpty()) return {PrepareStatus::kEmptyMask};
  if (extent.median == 0) return {PrepareStatus::kNoDepthInMask};

  const Lens& whole = camera.depth;
  map.median_m = extent.median * camera.depth_unit_m;
  const float native_pixel_m = map.median_m / std::sqrt(whole.fx * whole.fy);
  const int factor = choose_bin_factor(whole, box, native_pixel_m, pixel_m);
  map.pixel_m = native_pixel_m * float(factor);

  // The crop is the mask's box with the border that the filters need, and a width that is a multiple of that border.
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

  map.motion_m = {};
  map.warp = {};
  map.depth_m = {device, lens.width, lens.height};
  map.mask = {device, lens.width, lens.height};
  map.hidden = {device, view.hidden.empty() ? 0 : lens.width, view.hidden.empty() ? 0 : lens.height};
  const DeviceImageRef depth(device, view.depth);
  const DeviceImageRef mask(device, view.mask), hidden(device, view.hidden);
  launch(device, lens.width, lens.height,
         BinDepth{.depth = depth.view(),
                  .mask = mask.view(),
                  .hidden = hidden.view(),
                  .unit_m = camera.depth_unit_m,
                  .factor = factor,
                  .left = corner.x(),
                  .top = corner.y(),
                  .binned_m = map.depth_m.span(),
                  .binned_mask = map.mask.span(),
                  .binned_hidden = map.hidden.span()});
  return {.any_kept = clean(map)};
}

}  // namespace

DepthMap DepthMap::to(Device device) const {
  return {.camera = camera,
          .crop = crop,
          .median_m = median_m,
          .pixel_m = pixel_m,
          .depth_m = depth_m.to(device),
          .mask = mask.to(device),
          .hidden = hidden.to(device),
          .free_m = free_m.to(device),
          .motion_m = motion_m,
          .warp = {.shifts_m = warp.shifts_m.to(device), .origin_px = warp.origin_px}};
}

void check_depth_pixel(float pixel_m) {
  constexpr float kFinestM = 0.002f, kCoarsestM = 0.02f;
  if (!(pixel_m >= kFinestM && pixel_m <= kCoarsestM)) {
    throw Error("the depth's pixels are {:g} mm wide; expected {:g} to {:g}", 1000 * pixel_m, 1000 * kFinestM,
                1000 * kCoarsestM);
  }
}

PrepareStatus prepare_depth(const View& view, const Camera& camera, DepthMap& map, Device device, float pixel_m) {
  return start_preparing(view, camera, map, device, pixel_m).await();
}

std::vector<PrepareStatus> prepare_views(const FrameSet& frame, const Rig& rig, std::vector<DepthMap>& maps,
                                         Device device, float pixel_m) {
  std::vector<PendingStatus> pending(frame.views.size());
  maps.resize(pending.size());
  for_each_on(device, std::ssize(pending), [&](std::int64_t c) {
    pending[c] = start_preparing(frame.views[c], rig.cameras[c], maps[c], device, pixel_m);
    maps[c].camera = int(c);
  });
  std::vector<PrepareStatus> statuses(pending.size());
  std::ranges::transform(pending, statuses.begin(), &PendingStatus::await);
  std::erase_if(maps, [&](const DepthMap& map) { return statuses[map.camera] != PrepareStatus::kOk; });
  return statuses;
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
