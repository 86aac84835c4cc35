#include "depth/depth_filter.hpp"

#include <algorithm>

#include "core/launch.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "depth/depth_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vrecon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, kFilterMargin> kTag;
constexpr int kLanes = hn::MaxLanes(kTag);
using Floats = hn::Vec<decltype(kTag)>;

Floats all(float value) { return hn::Set(kTag, value); }
Floats load(const float* values) { return hn::LoadU(kTag, values); }

void erode_row(const Erode& kernel, int y) {
  const int width = kernel.input.width;
  int first = -kernel.radius, last = kernel.radius;
  const float* row = &kernel.input(0, y);
  thread_local std::vector<float> padded;
  if (kernel.vertical) {
    first = std::max(first, -y);
    last = std::min(last, kernel.input.height - 1 - y);
  } else {
    padded.assign(width + 2 * kFilterMargin, kFar);
    row = std::copy_n(row, width, &padded[kFilterMargin]) - width;
  }
  std::array<float, 2 * kFilterMargin + 1> costs{};
  for (int k = first; k <= last; ++k) costs[k - first] = kernel.cost(k);
  const std::ptrdiff_t stride = kernel.vertical ? width : 1;
  for (int x = 0; x < width; x += kFilterMargin) {
    Floats least[kFilterMargin / kLanes];  // NOLINT(modernize-avoid-c-arrays): std::array would lose the alignment.
    for (Floats& lanes : least) lanes = all(kFar);
    for (int k = first; k <= last; ++k) {
      const float* taps = row + x + k * stride;
      for (int v = 0; v < kFilterMargin / kLanes; ++v)
        least[v] = hn::Min(least[v], load(taps + v * kLanes) + all(costs[k - first]));
    }
    for (int v = 0; v < kFilterMargin / kLanes; ++v) hn::StoreU(least[v], kTag, &kernel.output(x + v * kLanes, y));
  }
}

/// Taps are summed a row at a time, which takes half as many sums as the whole fit has.
struct TapRow {
  struct Tap {
    std::ptrdiff_t offset;
    float dx, weight;
  };
  float dy;
  std::vector<Tap> taps;
};

void fit_lanes(const FitPlanes& kernel, const std::vector<TapRow>& rows, float possible, std::ptrdiff_t i) {
  const Floats zero = hn::Zero(kTag), one = all(1);
  const auto valid = hn::Ne(load(kernel.depth_m.data + i), zero);
  const auto& out = kernel.output;
  if (hn::AllFalse(kTag, valid)) {
    for (const auto& image : {out.depth_m, out.slope_x_m, out.slope_y_m, out.support, out.roughness_m}) {
      hn::StoreU(zero, kTag, image.data + i);
    }
    return;
  }
  const Floats z = load(kernel.guess.depth_m.data + i);
  const Floats slope_x = load(kernel.guess.slope_x_m.data + i), slope_y = load(kernel.guess.slope_y_m.data + i);
  const Floats slant = one + (slope_x * slope_x + slope_y * slope_y) / all(square(kernel.pixel_m));
  const Floats per_range2 = all(1 / square(kernel.range_m)) / hn::Min(slant, all(9));

  Floats total = all(1e-6f), x = zero, y = zero, r = zero;
  Floats xx = zero, xy = zero, yy = zero, xr = zero, yr = zero, rr = zero;
  for (const TapRow& row : rows) {
    const Floats dy = all(row.dy), level = z + slope_y * dy;
    Floats row_total = zero, row_x = zero, row_r = zero;
    for (const TapRow::Tap& tap : row.taps) {
      const Floats dx = all(tap.dx),
                   miss = hn::NegMulAdd(slope_x, dx, load(kernel.depth_m.data + i + tap.offset) - level);
      const Floats near = hn::Max(one - miss * miss * per_range2, zero), weight = all(tap.weight) * near * near;
      const Floats wx = weight * dx, wr = weight * miss;
      row_total += weight, row_x += wx, row_r += wr;
      xx += wx * dx, xr += wr * dx, rr += wr * miss;
    }
    total += row_total, x += row_x, r += row_r;
    y += row_total * dy, yy += row_total * dy * dy, xy += row_x * dy, yr += row_r * dy;
  }
  const Floats share = one / total, ridge = all(FitPlanes::kRidge);
  x *= share, y *= share, r *= share;
  xx = xx * share - x * x + ridge, xy = xy * share - x * y, yy = yy * share - y * y + ridge;
  xr = xr * share - x * r, yr = yr * share - y * r, rr = rr * share - r * r;
  const Floats determinant = xx * yy - xy * xy;
  const Floats tilt_x = (yy * xr - xy * yr) / determinant, tilt_y = (xx * yr - xy * xr) / determinant;
  const Floats roughness = hn::Sqrt(hn::Max(rr - tilt_x * xr - tilt_y * yr, zero));
  hn::StoreU(hn::IfThenElseZero(valid, z + (r - tilt_x * x - tilt_y * y)), kTag, out.depth_m.data + i);
  hn::StoreU(hn::IfThenElseZero(valid, slope_x + tilt_x), kTag, out.slope_x_m.data + i);
  hn::StoreU(hn::IfThenElseZero(valid, slope_y + tilt_y), kTag, out.slope_y_m.data + i);
  hn::StoreU(hn::IfThenElseZero(valid, total / all(possible)), kTag, out.support.data + i);
  hn::StoreU(hn::IfThenElseZero(valid, roughness), kTag, out.roughness_m.data + i);
}

void fit_rows(const FitPlanes& kernel, std::int64_t begin, std::int64_t end) {
  const std::ptrdiff_t width = kernel.depth_m.width;
  std::vector<TapRow> rows;
  float possible = 0;
  for (int reach = int(kernel.radius_px), dy = -reach; dy <= reach; ++dy) {
    TapRow& row = rows.emplace_back(float(dy));
    for (int dx = -reach; dx <= reach; ++dx) {
      const float weight = kernel.tap_weight(dx, dy);
      if (weight > 0) row.taps.push_back({dy * width + dx, float(dx), weight});
      possible += weight;
    }
  }
  for (std::ptrdiff_t i = begin * width; i < end * width; i += kLanes) fit_lanes(kernel, rows, possible, i);
}

}  // namespace
}  // namespace vrecon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon {
namespace {

HWY_EXPORT(erode_row);
HWY_EXPORT(fit_rows);

template <class Filter>
void run(const Filter& kernel, const DeviceImage<float>& image) {
  image.device() == Device::kCuda ? cuda::launch(image.area(), kernel) : apply(kernel);
}

void erode_both_ways(DeviceImage<float>& image, int radius, float square_cost, const Vec2& linear_costs) {
  DeviceImage<float> between(image.device(), image.width, image.height);
  run(Erode{image.view(), between.span(), radius, true, square_cost, linear_costs.y()}, image);
  run(Erode{between.view(), image.span(), radius, false, square_cost, linear_costs.x()}, image);
}

}  // namespace

void apply(const Erode& kernel) {
  parallel_for(kernel.input.height, [&](std::int64_t y) { HWY_DYNAMIC_DISPATCH(erode_row)(kernel, int(y)); });
}

void apply(const FitPlanes& kernel) {
  parallel_ranges(kernel.depth_m.height, 16,
                  [&](std::int64_t begin, std::int64_t end) { HWY_DYNAMIC_DISPATCH(fit_rows)(kernel, begin, end); });
}

void erode(DeviceImage<float>& image, int radius) { erode_both_ways(image, radius, 0, Vec2::Zero()); }

void find_nearest_seeds(DeviceImage<float>& image) { erode_both_ways(image, kFilterMargin, 64 * 64, {64, 1}); }

Planes guess_planes(const DeviceImage<float>& depth_m, float pixel_m) {
  const DeviceImage<float> level(depth_m.device(), depth_m.width, depth_m.height, 0);
  Planes planes(depth_m);
  run(
      FitPlanes{
          depth_m.view(), {depth_m.view(), level.view(), level.view()}, planes.span(), 3, 0.02f + 5 * pixel_m, pixel_m},
      depth_m);
  return planes;
}

Planes fit_planes(const DeviceImage<float>& depth_m, float pixel_m, const Planes& guess, float radius_px) {
  constexpr float kRangeM = 0.016f;  // Above the noise of consumer cameras, below the thickness of a hand.
  Planes planes(depth_m);
  run(FitPlanes{depth_m.view(), guess.view(), planes.span(), radius_px, kRangeM, pixel_m}, depth_m);
  return planes;
}

}  // namespace vrecon
#endif
