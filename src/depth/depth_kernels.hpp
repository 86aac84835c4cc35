#pragma once

#include <algorithm>
#include <vrecon/depth/depth_map.hpp>

#include "core/atomics.hpp"
#include "depth/depth_filter.hpp"

/// The kernels behind prepare_depth(), in the order they run.
namespace vrecon {

/// Computes one pixel of the crop from a bin of `factor` x `factor` pixels of the view. At a depth edge it takes the
/// side that covers more of the bin, since a mean of both would lie in mid-air.
struct BinDepth {
  /// The depths within this distance of a bin's nearest one are its front side, and likewise for its back side.
  static constexpr float kSideThicknessM = 0.03f;

  ImageView<const std::uint16_t> depth;
  ImageView<const std::uint8_t> mask, hidden;  ///< If `hidden` is empty, so is `binned_hidden`.
  float unit_m = 0;                            ///< One step of `depth`.
  int factor = 1;
  int left = 0, top = 0;  ///< The crop's corner in the view, in binned pixels.
  ImageView<float> binned_m;
  ImageView<std::uint8_t> binned_mask, binned_hidden;

  VRECON_HOST_DEVICE void operator()(int column, int row) const {
    // A bin outside the image gets no depth, but repeats the mask at the border, so that a subject that is cut off does
    // not seem to end there.
    const int wanted_x = (left + column) * factor, wanted_y = (top + row) * factor;
    const int x0 = std::clamp(wanted_x, 0, depth.width - factor);
    const int y0 = std::clamp(wanted_y, 0, depth.height - factor);
    if (binned_hidden.width > 0)
      binned_hidden(column, row) = hidden.contains(wanted_x, wanted_y) && hidden(wanted_x, wanted_y) != 0 ? 1 : 0;
    const bool is_outside = x0 != wanted_x || y0 != wanted_y;
    if (factor == 1) {
      binned_mask(column, row) = mask(x0, y0) != 0 ? 1 : 0;
      binned_m(column, row) = is_outside ? 0 : unit_m * float(depth(x0, y0));
      return;
    }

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
    if (is_outside || farthest == 0) return;
    binned_m(column, row) = unit_m * average(x0, y0, nearest, farthest);
  }

 private:
  /// Returns the mean depth of the bin's larger side, or 0 if that covers less than a third of the bin.
  VRECON_HOST_DEVICE float average(int x0, int y0, float nearest, float farthest) const {
    const float reach = kSideThicknessM / unit_m;
    Vec2 front = Vec2::Zero(), back = Vec2::Zero();  // Each holds a sum of depths and their count.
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

/// What the kernels that clean the depth share. A patch is a connected component of masked pixels between which the
/// depth does not jump. Small patches are flying pixels, and patches that go on outside the mask are background.
struct Patches {
  struct Size {
    int pixels = 0;
    int leaks = 0;  ///< At this many of the pixels, the surface goes on outside the mask.
  };

  float* depth_m = nullptr;
  std::uint8_t* mask = nullptr;
  int width = 0;
  float step_m = 0;  ///< Neighbours whose depths differ by less than this lie on one surface.
  AtomicDisjointSets sets;
  Size* sizes = nullptr;  ///< A patch's size is stored at its root pixel.

  VRECON_HOST_DEVICE bool on_subject(int i) const { return mask[i] != 0 && depth_m[i] > 0; }
  VRECON_HOST_DEVICE bool joins(int i, int j) const {
    return depth_m[j] > 0 && fabsf(depth_m[i] - depth_m[j]) < step_m;
  }
};

/// Joins one pixel to its upper and left neighbours. The index skips the image's first row, and must stop before its
/// last.
struct JoinPatches : Patches {
  VRECON_HOST_DEVICE void operator()(std::int64_t index) const {
    const int i = int(index) + width;
    if (!on_subject(i)) return;
    if (mask[i - width] != 0 && joins(i, i - width)) sets.join(i, i - width);
    if (mask[i - 1] != 0 && joins(i, i - 1)) sets.join(i, i - 1);
  }
};

/// Adds a run of kFilterMargin pixels to the sizes of their patches. Most of a run lies on one patch, so it needs few
/// atomic additions. It covers the same rows as JoinPatches.
struct MeasurePatches : Patches {
  VRECON_HOST_DEVICE void operator()(std::int64_t index) const {
    const int first = int(index) * kFilterMargin + width;
    int patch = -1;
    Size size;
    const auto flush = [&] {
      if (size.pixels > 0) atomic_add(sizes[patch].pixels, size.pixels);
      if (size.leaks > 0) atomic_add(sizes[patch].leaks, size.leaks);
      size = {};
    };
    for (int i = first; i < first + kFilterMargin; ++i) {
      if (!on_subject(i)) continue;
      const int own = sets.find(i);
      if (own != patch) flush();
      patch = own;
      ++size.pixels;
      size.leaks += int(leaks(i, -1) || leaks(i, 1) || leaks(i, -width) || leaks(i, width));
    }
    flush();
  }

 private:
  /// Returns whether a pixel's surface goes on outside the mask, in steps of `stride`. One step proves nothing, since
  /// real depth spills a little over every outline, and a finger is all outline.
  VRECON_HOST_DEVICE bool leaks(int i, int stride) const {
    constexpr int kLeakPx = 3;
    for (int step = 0; step < kLeakPx; ++step, i += stride) {
      if (mask[i + stride] != 0 || !joins(i, i + stride)) return false;
    }
    return true;
  }
};

/// Clears one pixel's depth unless its patch belongs to the subject, and also its mask if the patch is background.
struct KeepPatches : Patches {
  static constexpr int kSmallestPx = 12;    ///< A patch with fewer pixels is taken for noise.
  static constexpr int kPixelsPerLeak = 4;  ///< A patch is background if more than one in this many pixels leaks.

  float* free_m = nullptr;  ///< Receives the depth that is kept, and kFar elsewhere.
  int* any = nullptr;       ///< Set to 1 if any depth is kept.

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Size size = on_subject(int(i)) ? sizes[sets.find(int(i))] : Size{};
    const bool background = kPixelsPerLeak * size.leaks > size.pixels;
    const bool kept = !background && size.pixels >= kSmallestPx;
    if (background) mask[i] = 0;
    if (!kept) depth_m[i] = 0;
    free_m[i] = kept ? depth_m[i] : kFar;
    if (kept && atomic_load(*any) == 0) atomic_store(*any, 1);
  }
};

/// Sets how far one pixel's ray is known to be empty: up to its depth if it has one, not at all in a wide hole within
/// the mask, which may hide anything, and otherwise all the way. `free_m` must come in as the eroded depth, which
/// within the mask is kFar only in wide holes.
struct MarkFreeSpace {
  const float* depth_m = nullptr;
  const std::uint8_t* mask = nullptr;
  float* free_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const bool wide_hole = mask[i] != 0 && free_m[i] == kFar;
    free_m[i] = depth_m[i] > 0 || wide_hole ? depth_m[i] : kFar;
  }
};

}  // namespace vrecon
