#pragma once

#include <vrecon/depth/depth_map.hpp>

#include "core/atomics.hpp"
#include "depth/depth_filter.hpp"

/// The steps of prepare_depth.
namespace vrecon {

/// Reads one binned pixel from a view. At a depth edge it takes the side that covers more of the bin.
struct BinDepth {
  ImageView<const std::uint16_t> depth;
  ImageView<const std::uint8_t> mask, hidden;  ///< `hidden` may be empty; `binned_hidden` then is too.
  float unit_m = 0;
  int factor = 1;
  int left = 0, top = 0;  ///< Of the crop, in binned pixels.
  ImageView<float> binned_m;
  ImageView<std::uint8_t> binned_mask, binned_hidden;

  VRECON_HOST_DEVICE void operator()(int column, int row) const {
    // Beyond the image the mask goes on as at its border, which is no outline of the subject.
    const int wanted_x = (left + column) * factor, wanted_y = (top + row) * factor;
    const int x0 = int(clamp(float(wanted_x), 0, float(depth.width - factor)));
    const int y0 = int(clamp(float(wanted_y), 0, float(depth.height - factor)));
    if (binned_hidden.width > 0)
      binned_hidden(column, row) = hidden.contains(wanted_x, wanted_y) && hidden(wanted_x, wanted_y) != 0 ? 1 : 0;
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

/// Patches of continuous depth. Kernels on them take the pixels of all rows but the first and the last.
struct Patches {
  struct Size {
    int pixels = 0;
    int leaks = 0;  ///< Pixels whose surface goes on outside the mask.
  };

  float* depth_m = nullptr;
  std::uint8_t* mask = nullptr;
  int width = 0;
  float step_m = 0;
  AtomicDisjointSets sets;
  Size* sizes = nullptr;

  VRECON_HOST_DEVICE bool on_subject(int i) const { return mask[i] != 0 && depth_m[i] > 0; }
  VRECON_HOST_DEVICE bool joins(int i, int j) const {
    return depth_m[j] > 0 && fabsf(depth_m[i] - depth_m[j]) < step_m;
  }
};

struct JoinPatches : Patches {
  VRECON_HOST_DEVICE void operator()(std::int64_t index) const {
    const int i = int(index) + width;
    if (!on_subject(i)) return;
    if (mask[i - width] != 0 && joins(i, i - width)) sets.join(i, i - width);
    if (mask[i - 1] != 0 && joins(i, i - 1)) sets.join(i, i - 1);
  }
};

/// Takes kFilterMargin pixels at a time, most of which lie on one patch.
struct MeasurePatches : Patches {
  VRECON_HOST_DEVICE void operator()(std::int64_t index) const {
    const int first = int(index) * kFilterMargin + width;
    int patch = -1;
    Size size;
    const auto hand_in = [&] {
      if (size.pixels > 0) atomic_add(sizes[patch].pixels, size.pixels);
      if (size.leaks > 0) atomic_add(sizes[patch].leaks, size.leaks);
      size = {};
    };
    for (int i = first; i < first + kFilterMargin; ++i) {
      if (!on_subject(i)) continue;
      const int own = sets.find(i);
      if (own != patch) hand_in();
      patch = own;
      const auto leaks = [&](int j) { return mask[j] == 0 && joins(i, j); };
      ++size.pixels;
      size.leaks += int(leaks(i - 1) || leaks(i + 1) || leaks(i - width) || leaks(i + width));
    }
    hand_in();
  }
};

/// Takes all pixels, and keeps the patches that belong to the subject.
struct KeepPatches : Patches {
  static constexpr int kSmallestPx = 12;

  float* free_m = nullptr;  ///< Gets the depth, or kFar.
  int* any = nullptr;       ///< Set to 1 if any depth is left.

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Size size = on_subject(int(i)) ? sizes[sets.find(int(i))] : Size{};
    const bool background = 4 * size.leaks > size.pixels, kept = !background && size.pixels >= kSmallestPx;
    if (background) mask[i] = 0;
    if (!kept) depth_m[i] = 0;
    free_m[i] = kept ? depth_m[i] : kFar;
    if (kept && atomic_load(*any) == 0) atomic_store(*any, 1);
  }
};

/// `free_m` comes as the eroded depth, so that it is kFar only well inside a hole. Such a hole may hide anything.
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
