#include <algorithm>
#include <vrecon/core/disjoint_sets.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/core/statistics.hpp>
#include <vrecon/sensor/depth_map.hpp>

namespace vrecon {
namespace {

constexpr float kWantedPixelM = 0.0045f;
constexpr float kMostPixels = 2e6f;  // In a crop; a larger one is binned further.
constexpr int kSmallestPatchPx = 12;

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

/// Keeps the patches of continuous depth that belong to the subject. Returns whether any is left.
bool clean(DepthMap& map) {
  std::vector<float>& depth_m = map.depth_m.pixels;
  std::vector<std::uint8_t>& mask = map.mask.pixels;
  const int width = map.depth_m.width, count = int(depth_m.size());
  const float step_m = 0.01f + 4 * map.pixel_m;
  const auto joins = [&](int i, int j) { return depth_m[j] > 0 && std::abs(depth_m[i] - depth_m[j]) < step_m; };
  const auto on_subject = [&](int i) { return mask[i] != 0 && depth_m[i] > 0; };

  DisjointSets patches(count);
  for (int i = width; i < count - width; ++i) {
    if (!on_subject(i)) continue;
    for (const int j : {i - 1, i - width}) {
      if (mask[j] != 0 && joins(i, j)) patches.join(i, j);
    }
  }
  struct Patch {
    int size = 0;
    int leaks = 0;  ///< Pixels whose surface goes on outside the mask.
  };
  std::vector<Patch> found(count);
  for (int i = width; i < count - width; ++i) {
    if (!on_subject(i)) continue;
    Patch& patch = found[patches.find(i)];
    ++patch.size;
    patch.leaks += int(std::ranges::any_of(std::array{i - 1, i + 1, i - width, i + width},
                                           [&](int j) { return mask[j] == 0 && joins(i, j); }));
  }
  bool any = false;
  for (int i = 0; i < count; ++i) {
    const Patch patch = on_subject(i) ? found[patches.find(i)] : Patch{};
    const bool background = 4 * patch.leaks > patch.size;
    if (background) mask[i] = 0;
    if (background || patch.size < kSmallestPatchPx) depth_m[i] = 0;
    any = any || depth_m[i] > 0;
  }
  return any;
}

void find_free_space(DepthMap& map) {
  std::vector<float>& free_m = map.free_m.pixels;
  map.free_m.reshape(map.depth_m.width, map.depth_m.height);
  std::ranges::transform(map.depth_m.pixels, free_m.begin(), [](float z) { return z > 0 ? z : kFar; });
  constexpr int kEdgeLossPx = 2;  // Cameras lose this much along every edge; a wider hole may hide anything.
  erode(map.free_m, kEdgeLossPx);
  for (std::size_t i = 0; i < free_m.size(); ++i) {
    const float z = map.depth_m.pixels[i];
    const bool wide_hole = map.mask.pixels[i] != 0 && free_m[i] == kFar;
    free_m[i] = z > 0 || wide_hole ? z : kFar;
  }
  erode(map.free_m, std::clamp(round_int(kFreeMarginM / map.pixel_m), kEdgeLossPx + 1, 10));
}

}  // namespace

Emptied prepare_depth(const View& view, const Camera& camera, DepthMap& map) {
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

  map.depth_m.reshape(lens.width, lens.height);
  map.mask.reshape(lens.width, lens.height);
  map.hidden = view.hidden.empty() ? Image<std::uint8_t>() : Image<std::uint8_t>(lens.width, lens.height);
  const BinDepth binning{view.depth.view(), view.mask.view(), camera.depth_unit_m, factor,
                         corner.x(),        corner.y(),       map.depth_m.span(),  map.mask.span()};
  parallel_for(lens.height, [&](std::int64_t y) {
    for (int x = 0; x < lens.width; ++x) {
      binning.bin(x, int(y));
      const int u = (corner.x() + x) * factor, v = (corner.y() + int(y)) * factor;
      if (view.hidden.contains(u, v) && view.hidden(u, v) != 0) map.hidden(x, int(y)) = 1;
    }
  });
  if (!clean(map)) return Emptied::kByCleaning;
  find_free_space(map);
  return Emptied::kNo;
}

std::vector<Emptied> prepare_views(const FrameSet& frame, const Rig& rig, std::vector<DepthMap>& maps) {
  std::vector<Emptied> steps(frame.views.size());
  maps.resize(steps.size());
  parallel_for(std::ssize(steps), [&](std::int64_t c) {
    steps[c] = prepare_depth(frame.views[c], rig.cameras[c], maps[c]);
    maps[c].camera = int(c);
  });
  std::erase_if(maps, [&](const DepthMap& map) { return steps[map.camera] != Emptied::kNo; });
  return steps;
}

std::vector<Vec3> measured_points(const DepthMap& map, int step) {
  std::vector<Vec3> points_m;
  for (int y = 0; y < map.depth_m.height; y += step) {
    for (int x = 0; x < map.depth_m.width; x += step) {
      const float z = map.depth_m(x, y);
      if (z > 0) points_m.push_back(map.crop.viewpoint.unproject(float(x), float(y), z));
    }
  }
  return points_m;
}

}  // namespace vrecon
