#pragma once

#include <span>
#include <vrecon/sensor/depth_filter.hpp>
#include <vrecon/sensor/frame.hpp>

namespace vrecon {

/// Anything a camera measured is at least this far from the space that it calls free.
inline constexpr float kFreeMarginM = 0.022f;

/// The part of a camera's image that holds the subject.
struct Crop {
  Viewpoint viewpoint;           ///< Its lens describes the crop's pixels.
  Vec2 first_px = Vec2::Zero();  ///< The corners of the whole image, in the crop's pixels.
  Vec2 last_px = Vec2::Zero();

  /// Pixel x, pixel y and depth; the depth is 0 outside the camera's image. A point beside the crop is moved to its
  /// border, which shows background, so the four pixels around the result always exist.
  VRECON_HOST_DEVICE Vec3 locate(const Vec3& point_m) const {
    const Vec3 seen = viewpoint.project_unclipped(point_m);
    const bool inside =
        seen.x() > first_px.x() && seen.y() > first_px.y() && seen.x() < last_px.x() && seen.y() < last_px.y();
    return {clamp(seen.x(), 0, float(viewpoint.lens.width) - 1.01f),
            clamp(seen.y(), 0, float(viewpoint.lens.height) - 1.01f), inside ? seen.z() : 0};
  }
};

/// One view made ready for fusion and the networks: cropped, binned to about 4.5 mm a pixel, and cleaned.
struct DepthMap {
  int camera = 0;  ///< Its place in the rig.
  Crop crop;
  float median_m = 0;
  float pixel_m = 0;     ///< A pixel's width at the median depth.
  Image<float> depth_m;  ///< 0 off the subject and where nothing sound was measured.
  Image<std::uint8_t> mask;
  Image<std::uint8_t> hidden;  ///< As in View, and empty if that is.

  /// The camera saw nothing nearer than this around the pixel: kFar off the subject, 0 where it cannot tell.
  Image<float> free_m;
};

/// A DepthMap as kernels hold it.
struct DepthView {
  Crop crop;
  ImageView<const float> depth_m, free_m;
};

struct DepthViews {
  std::array<DepthView, kMaxCameras> all;
  int count = 0;

  explicit DepthViews(std::span<const DepthMap> maps) {
    for (const DepthMap& map : maps) all.at(count++) = {map.crop, map.depth_m.view(), map.free_m.view()};
  }
};

/// Which step left a view without any depth.
enum class Emptied : std::uint8_t { kNo, kDropped, kByMask, kByMissingDepth, kByCleaning };

/// Fills `map`, reusing its memory. `camera.world_from_depth` sets the frame that the map's viewpoint is in.
/// Flying pixels, specks and the background that a loose mask takes in are dropped.
Emptied prepare_depth(const View& view, const Camera& camera, DepthMap& map);

/// Fills `maps` with the views that have any depth left, reusing their memory. Returns what became of each view.
std::vector<Emptied> prepare_views(const FrameSet& frame, const Rig& rig, std::vector<DepthMap>& maps);

/// The points of every `step`th pixel of every `step`th row.
std::vector<Vec3> measured_points(const DepthMap& map, int step);

/// Reads one binned pixel from a view. At a depth edge it takes the side that covers more of the bin.
struct BinDepth {
  ImageView<const std::uint16_t> depth;
  ImageView<const std::uint8_t> mask;
  float unit_m = 0;
  int factor = 1;
  int left = 0, top = 0;  ///< Of the crop, in binned pixels.
  ImageView<float> binned_m;
  ImageView<std::uint8_t> binned_mask;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { bin(int(i % binned_m.width), int(i / binned_m.width)); }

  VRECON_HOST_DEVICE void bin(int column, int row) const {
    // Beyond the image the mask goes on as at its border, which is no outline of the subject.
    const int wanted_x = (left + column) * factor, wanted_y = (top + row) * factor;
    const int x0 = int(clamp(float(wanted_x), 0, float(depth.width - factor)));
    const int y0 = int(clamp(float(wanted_y), 0, float(depth.height - factor)));
    int masked = 0;
    float nearest = kFar, farthest = 0;
    for (int y = y0; y < y0 + factor; ++y) {
      for (int x = x0; x < x0 + factor; ++x) {
        masked += mask(x, y) != 0 ? 1 : 0;
        if (depth(x, y) == 0) continue;
        nearest = clamp(depth(x, y), 0, nearest);
        farthest = clamp(depth(x, y), farthest, kFar);
      }
    }
    binned_mask(column, row) = 2 * masked >= factor * factor ? 1 : 0;
    binned_m(column, row) = 0;
    if (x0 != wanted_x || y0 != wanted_y || farthest == 0) return;
    binned_m(column, row) = unit_m * (factor == 1 ? nearest : average(x0, y0, nearest, farthest));
  }

 private:
  VRECON_HOST_DEVICE float average(int x0, int y0, float nearest, float farthest) const {
    const float reach = 0.03f / unit_m;
    Vec2 front = Vec2::Zero(), back = Vec2::Zero();  // Sum and count.
    for (int y = y0; y < y0 + factor; ++y) {
      for (int x = x0; x < x0 + factor; ++x) {
        const float value = depth(x, y);
        if (value > 0 && value < nearest + reach) front += Vec2(value, 1);
        if (value > 0 && value > farthest - reach) back += Vec2(value, 1);
      }
    }
    const Vec2 side = front.y() >= back.y() ? front : back;
    return 3 * side.y() >= float(factor * factor) ? side.x() / side.y() : 0;
  }
};

}  // namespace vrecon
