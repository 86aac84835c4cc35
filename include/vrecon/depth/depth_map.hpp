#pragma once

#include <span>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/buffer.hpp>

namespace vrecon {

/// DepthMap::free_m keeps about this far to the side of anything that a camera measured.
inline constexpr float kFreeMarginM = 0.022f;

/// By default, a view is binned until its pixels are about this wide on the subject.
inline constexpr float kDepthPixelM = 0.0045f;

/// Stands for "nothing here".
inline constexpr float kFar = 1e9f;

/// The part of a camera's image that holds the subject, with a border of background around it.
struct Crop {
  Viewpoint viewpoint;           ///< The camera, with a lens that describes the crop's pixels.
  Vec2 first_px = Vec2::Zero();  ///< The top left corner of the whole image, in the crop's pixels.
  Vec2 last_px = Vec2::Zero();   ///< The bottom right corner of the whole image, in the crop's pixels.

  /// Returns a point's pixel x, pixel y and depth. The depth is 0 if the point is outside the camera's whole image. A
  /// point beside the crop is moved to the crop's border, so the four pixels around the result always exist.
  VRECON_HOST_DEVICE Vec3 locate(const Vec3& point_m) const {
    constexpr float kInsetPx = 1.01f;  // Just short of the last pixel, so that the next one exists.
    const Vec3 seen = viewpoint.project_unclipped(point_m);
    const bool inside =
        seen.x() > first_px.x() && seen.y() > first_px.y() && seen.x() < last_px.x() && seen.y() < last_px.y();
    return {clamp(seen.x(), 0, float(viewpoint.lens.width) - kInsetPx),
            clamp(seen.y(), 0, float(viewpoint.lens.height) - kInsetPx), inside ? seen.z() : 0};
  }
};

/// The nodes of a ViewWarp are this far apart, which is about 11 cm on the subject.
inline constexpr int kWarpCellPx = 24;

/// Interpolates a ViewWarp's shifts at a place that is given in pixels from its first node.
VRECON_HOST_DEVICE inline Vec3 warp_at(ImageView<const Vec3> shifts_m, float x_px, float y_px) {
  return bilinear(shifts_m, x_px / kWarpCellPx, y_px / kWarpCellPx);
}

/// How align_views() has moved what a camera measured.
struct ViewWarp {
  /// A coarse grid over the image. Its x and y are the shift across the image, in metres at the subject's median depth,
  /// and its z is the change of depth. It is empty if nothing was moved.
  DeviceImage<Vec3> shifts_m;
  float origin_px = 0;  ///< The first node lies in this column and row of the map.
};

/// One view made ready for fusion and the networks: cropped, binned, and cleaned.
struct DepthMap {
  int camera = 0;                    ///< The camera's index in the rig.
  Crop crop;                         ///< Where the images below lie in the camera's view.
  float median_m = 0;                ///< The subject's median depth.
  float pixel_m = 0;                 ///< A pixel's width at the median depth.
  DeviceImage<float> depth_m;        ///< The depth, which is 0 off the subject and where nothing sound was measured.
  DeviceImage<std::uint8_t> mask;    ///< 1 on the subject, and 0 elsewhere.
  DeviceImage<std::uint8_t> hidden;  ///< View::hidden on the crop's pixels; empty if that is.

  /// The depth up to which the camera saw empty space around each pixel. It is kFar well off the subject, and 0 where
  /// the camera cannot tell.
  DeviceImage<float> free_m;

  /// How far the subject moves in one frame, on the grid of a ViewWarp and in its terms. fuse_window() finds this for
  /// align_views(), and it is empty otherwise.
  Image<Vec3> motion_m;

  ViewWarp warp;  ///< The images above have been moved by this already. The camera's photo has not.

  Device device() const { return depth_m.device(); }
  DepthMap to(Device device) const;
};

/// A view of a DepthMap for kernels, which does not own its images.
struct DepthView {
  Crop crop;
  ImageView<const float> depth_m;
  ImageView<const float> free_m;
};

/// The views of all maps of a frame, in an array of fixed size that a kernel can hold by value.
struct DepthViews {
  std::array<DepthView, kMaxCameras> all;  ///< The first `count` entries are in use.
  int count = 0;

  /// The maps must outlive this object.
  explicit DepthViews(std::span<const DepthMap> maps) {
    for (const DepthMap& map : maps) {
      all.at(count++) = {.crop = map.crop, .depth_m = map.depth_m.view(), .free_m = map.free_m.view()};
    }
  }
};

/// Throws an Error unless a width for a map's pixels is from 2 to 20 mm.
void check_depth_pixel(float pixel_m);

/// Whether a view has any depth left on the subject, and if not, why.
enum class PrepareStatus : std::uint8_t {
  kOk,
  kDropped,  ///< The camera dropped the frame.
  kEmptyMask,
  kNoDepthInMask,
  kDepthRemoved,  ///< All that was measured is specks or background.
};

/// Crops, bins and cleans one view into `map`, which is usable only if the result is PrepareStatus::kOk. Cleaning drops
/// flying pixels, specks, and the background that a loose mask includes. The view must have a mask.
PrepareStatus prepare_depth(const View& view, const Camera& camera, DepthMap& map, Device device = Device::kCpu,
                            float pixel_m = kDepthPixelM);

/// Prepares all views of a frame, and fills `maps` with those that have any depth left. Returns what became of each
/// view.
std::vector<PrepareStatus> prepare_views(const FrameSet& frame, const Rig& rig, std::vector<DepthMap>& maps,
                                         Device device = Device::kCpu, float pixel_m = kDepthPixelM);

/// Returns the world points of every `step`th pixel of every `step`th row that has a depth. The map may be on either
/// device.
std::vector<Vec3> measured_points(const DepthMap& map, int step);

}  // namespace vrecon
