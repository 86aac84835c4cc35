#pragma once

#include <span>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/buffer.hpp>

namespace vrecon {

/// Anything a camera measured is at least this far from the space that it calls free.
inline constexpr float kFreeMarginM = 0.022f;

/// This depth stands for "nothing here".
inline constexpr float kFar = 1e9f;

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
  float pixel_m = 0;           ///< A pixel's width at the median depth.
  DeviceImage<float> depth_m;  ///< 0 off the subject and where nothing sound was measured.
  DeviceImage<std::uint8_t> mask;
  DeviceImage<std::uint8_t> hidden;  ///< As in View, and empty if that is.

  /// The camera saw nothing nearer than this around the pixel: kFar off the subject, 0 where it cannot tell.
  DeviceImage<float> free_m;

  Device device() const { return depth_m.device(); }
  DepthMap to(Device device) const;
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

/// Fills `map`. `camera.world_from_depth` sets the frame that the map's viewpoint is in.
/// Flying pixels, specks and the background that a loose mask takes in are dropped.
Emptied prepare_depth(const View& view, const Camera& camera, DepthMap& map, Device device = Device::kCpu);

/// Fills `maps` with the views that have any depth left. Returns what became of each view.
std::vector<Emptied> prepare_views(const FrameSet& frame, const Rig& rig, std::vector<DepthMap>& maps,
                                   Device device = Device::kCpu);

/// The points of every `step`th pixel of every `step`th row, from either device.
std::vector<Vec3> measured_points(const DepthMap& map, int step);

}  // namespace vrecon
