#pragma once

#include "fusion/view_surface.hpp"

namespace vrecon {

/// Makes a run of pixels of a warped map, each from the pixel of the given map that the warp brings nearest to it. It
/// does not interpolate, which would blur the depth, but follows the fitted plane for the fraction of a pixel that is
/// left.
struct ResampleView {
  /// The warp is linear along a run, which lies within one of its cells if the border is a multiple of this.
  static constexpr int kRunPx = 8;
  static_assert(kWarpCellPx % kRunPx == 0 && 2 * kRunPx == kFilterMargin);

  SurfaceView given;
  ImageView<const std::uint8_t> given_mask, given_hidden;
  ImageView<const Vec3> warp;  ///< Its grid lies over the given map.
  float px_per_m = 0;          ///< At the median depth.
  int border_px = 0;           ///< The warped map has this many more columns on the left, and rows on top.

  ImageView<float> depth_m, free_m;
  ImageView<std::uint8_t> mask, hidden;

  VRECON_HOST_DEVICE void operator()(int run, int row) const {
    const Vec2 first_px(float(kRunPx * run - border_px), float(row - border_px));
    const Vec3 first_m = warp_at(warp, first_px.x(), first_px.y());
    const Vec3 step_m = (warp_at(warp, first_px.x() + kRunPx, first_px.y()) - first_m) * (1.0f / kRunPx);
    for (int i = 0; i < kRunPx; ++i)
      resample(kRunPx * run + i, row, first_px + Vec2(float(i), 0), first_m + float(i) * step_m);
  }

 private:
  VRECON_HOST_DEVICE void resample(int column, int row, const Vec2& place_px, const Vec3& shift_m) const {
    const Vec2 source_px = place_px - px_per_m * shift_m.head<2>();
    const int x = nearest_px(clamp(source_px.x(), 0, float(given_mask.width - 1)));
    const int y = nearest_px(clamp(source_px.y(), 0, float(given_mask.height - 1)));

    const float z = given.measured.depth_m(x, y), empty_m = given.measured.free_m(x, y);
    const auto along_plane_m = [&] {
      return given.planes.slope_x_m(x, y) * (source_px.x() - float(x)) +
             given.planes.slope_y_m(x, y) * (source_px.y() - float(y));
    };
    depth_m(column, row) = z > 0 ? z + along_plane_m() + shift_m.z() : 0;
    free_m(column, row) = empty_m > 0 && empty_m < kFar ? empty_m + shift_m.z() : empty_m;
    mask(column, row) = given_mask(x, y);
    if (hidden.width > 0) hidden(column, row) = given_hidden(x, y);
  }
};

}  // namespace vrecon
