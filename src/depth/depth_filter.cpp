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

Floats broadcast(float value) { return hn::Set(kTag, value); }
Floats load(const float* values) { return hn::LoadU(kTag, values); }

/// Runs Erode on one row, kFilterMargin pixels at a time.
void erode_row(const Erode& kernel, int y) {
  const int width = kernel.input.width;
  int first = -kernel.radius, last = kernel.radius;
  const float* row = &kernel.input(0, y);
  thread_local std::vector<float> padded;
  if (kernel.vertical) {
    first = std::max(first, -y);
    last = std::min(last, kernel.input.height - 1 - y);
  } else {
    // A copy of the row with kFar on both sides needs no bounds checks.
    padded.assign(width + 2 * kFilterMargin, kFar);
    std::copy_n(row, width, &padded[kFilterMargin]);
    row = &padded[kFilterMargin];
  }
  std::array<float, 2 * kFilterMargin + 1> costs{};
  for (int k = first; k <= last; ++k) costs[k - first] = kernel.cost(k);
  const std::ptrdiff_t stride = kernel.vertical ? width : 1;
  for (int x = 0; x < width; x += kFilterMargin) {
    Floats least[kFilterMargin / kLanes];  // NOLINT(modernize-avoid-c-arrays): std::array would lose the alignment.
    for (Floats& lanes : least) lanes = broadcast(kFar);
    for (int k = first; k <= last; ++k) {
      const float* taps = row + x + k * stride;
      for (int v = 0; v < kFilterMargin / kLanes; ++v)
        least[v] = hn::Min(least[v], load(taps + v * kLanes) + broadcast(costs[k - first]));
    }
    for (int v = 0; v < kFilterMargin / kLanes; ++v) hn::StoreU(least[v], kTag, &kernel.output(x + v * kLanes, y));
  }
}

/// The neighbours of a plane fit that share one dy. Summing a row at a time takes dy out of the inner loop, which then
/// needs six sums instead of ten.
struct TapRow {
  struct Tap {
    std::ptrdiff_t offset;  ///< The neighbour's index less the pixel's.
    float dx, weight;
  };
  float dy;
  std::vector<Tap> taps;
};

/// Runs FitPlanes on one vector of pixels, starting at index `i`. `full_weight` is the sum of the taps' weights.
void fit_lanes(const FitPlanes& kernel, const std::vector<TapRow>& rows, float full_weight, std::ptrdiff_t i) {
  const Floats zero = hn::Zero(kTag), one = broadcast(1);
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
  const Floats slant2 = one + (slope_x * slope_x + slope_y * slope_y) / broadcast(square(kernel.pixel_m));
  const Floats inverse_range2 =
      broadcast(1 / square(kernel.range_m)) / hn::Min(slant2, broadcast(FitPlanes::kMaxSlant2));

  // Weighted sums over the neighbours, named by their factors: x is dx, y is dy and r is the residual.
  Floats total = broadcast(FitPlanes::kTinyWeight), x = zero, y = zero, r = zero;
  Floats xx = zero, xy = zero, yy = zero, xr = zero, yr = zero, rr = zero;
  for (const TapRow& row : rows) {
    const Floats dy = broadcast(row.dy), row_depth = z + slope_y * dy;
    Floats row_total = zero, row_x = zero, row_r = zero;
    for (const TapRow::Tap& tap : row.taps) {
      const Floats dx = broadcast(tap.dx);
      const Floats residual = hn::NegMulAdd(slope_x, dx, load(kernel.depth_m.data + i + tap.offset) - row_depth);
      const Floats closeness = hn::Max(one - residual * residual * inverse_range2, zero);
      const Floats weight = broadcast(tap.weight) * closeness * closeness;
      const Floats wx = weight * dx, wr = weight * residual;
      row_total += weight;
      row_x += wx;
      row_r += wr;
      xx += wx * dx;
      xr += wr * dx;
      rr += wr * residual;
    }
    total += row_total;
    x += row_x;
    r += row_r;
    y += row_total * dy;
    yy += row_total * dy * dy;
    xy += row_x * dy;
    yr += row_r * dy;
  }

  // The sums become means and covariances, from which Cramer's rule gives the correction to the slope.
  const Floats inverse_total = one / total, ridge = broadcast(FitPlanes::kRidge);
  x *= inverse_total;
  y *= inverse_total;
  r *= inverse_total;
  xx = xx * inverse_total - x * x + ridge;
  xy = xy * inverse_total - x * y;
  yy = yy * inverse_total - y * y + ridge;
  xr = xr * inverse_total - x * r;
  yr = yr * inverse_total - y * r;
  rr = rr * inverse_total - r * r;
  const Floats determinant = xx * yy - xy * xy;
  const Floats step_x = (yy * xr - xy * yr) / determinant, step_y = (xx * yr - xy * xr) / determinant;
  const Floats roughness = hn::Sqrt(hn::Max(rr - step_x * xr - step_y * yr, zero));
  hn::StoreU(hn::IfThenElseZero(valid, z + (r - step_x * x - step_y * y)), kTag, out.depth_m.data + i);
  hn::StoreU(hn::IfThenElseZero(valid, slope_x + step_x), kTag, out.slope_x_m.data + i);
  hn::StoreU(hn::IfThenElseZero(valid, slope_y + step_y), kTag, out.slope_y_m.data + i);
  hn::StoreU(hn::IfThenElseZero(valid, total / broadcast(full_weight)), kTag, out.support.data + i);
  hn::StoreU(hn::IfThenElseZero(valid, roughness), kTag, out.roughness_m.data + i);
}

/// Runs FitPlanes on the image's rows from `begin` to just before `end`.
void fit_rows(const FitPlanes& kernel, std::int64_t begin, std::int64_t end) {
  const std::ptrdiff_t width = kernel.depth_m.width;
  std::vector<TapRow> rows;
  float full_weight = 0;
  const int reach = int(kernel.radius_px);
  for (int dy = -reach; dy <= reach; ++dy) {
    TapRow& row = rows.emplace_back(float(dy));
    for (int dx = -reach; dx <= reach; ++dx) {
      const float weight = kernel.tap_weight(dx, dy);
      if (weight > 0) row.taps.push_back({.offset = dy * width + dx, .dx = float(dx), .weight = weight});
      full_weight += weight;
    }
  }
  for (std::ptrdiff_t i = begin * width; i < end * width; i += kLanes) fit_lanes(kernel, rows, full_weight, i);
}

}  // namespace
}  // namespace vrecon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon {
namespace {

HWY_EXPORT(erode_row);
HWY_EXPORT(fit_rows);

/// Runs a filter over an image, as a kernel on a GPU and with vectors on the CPU.
template <class Filter>
void run(const Filter& kernel, const DeviceImage<float>& image) {
  if (image.device() == Device::kCuda) return cuda::launch(image.area(), kernel);
  apply(kernel);
}

/// Erodes the image in place, along its columns and then along its rows.
void erode_both_ways(DeviceImage<float>& image, int radius, float square_cost, const Vec2& linear_costs) {
  DeviceImage<float> between(image.device(), image.width, image.height);
  const auto erode_along = [&](int axis, const DeviceImage<float>& input, DeviceImage<float>& output) {
    run(Erode{.input = input.view(),
              .output = output.span(),
              .radius = radius,
              .vertical = axis == 1,
              .square_cost = square_cost,
              .linear_cost = linear_costs[axis]},
        input);
  };
  erode_along(1, image, between);
  erode_along(0, between, image);
}

Planes fit_planes_from(const PlaneImages<ImageView<const float>>& guess, const DeviceImage<float>& depth_m,
                       float pixel_m, float radius_px, float range_m) {
  Planes planes(depth_m);
  run(FitPlanes{.depth_m = depth_m.view(),
                .guess = guess,
                .output = planes.span(),
                .radius_px = radius_px,
                .range_m = range_m,
                .pixel_m = pixel_m},
      depth_m);
  return planes;
}

}  // namespace

void apply(const Erode& kernel) {
  parallel_for(kernel.input.height, [&](std::int64_t y) { HWY_DYNAMIC_DISPATCH(erode_row)(kernel, int(y)); });
}

void apply(const FitPlanes& kernel) {
  constexpr int kRowsPerRange = 16;
  parallel_ranges(kernel.depth_m.height, kRowsPerRange,
                  [&](std::int64_t begin, std::int64_t end) { HWY_DYNAMIC_DISPATCH(fit_rows)(kernel, begin, end); });
}

void erode(DeviceImage<float>& image, int radius) { erode_both_ways(image, radius, 0, Vec2::Zero()); }

void find_nearest_seeds(DeviceImage<float>& image) {
  constexpr float kBase = SeedOffset::kBase;
  erode_both_ways(image, kFilterMargin, kBase * kBase, Vec2(kBase, 1));
}

Planes guess_planes(const DeviceImage<float>& depth_m, float pixel_m) {
  // With no slope to start from, the range has to cover the neighbours on a steep surface, as well as the noise.
  constexpr float kRadiusPx = 3;
  constexpr float kBaseRangeM = 0.02f, kRangeInPixels = 5;
  const DeviceImage<float> no_slope(depth_m.device(), depth_m.width, depth_m.height, 0);
  return fit_planes_from({.depth_m = depth_m.view(), .slope_x_m = no_slope.view(), .slope_y_m = no_slope.view()},
                         depth_m, pixel_m, kRadiusPx, kBaseRangeM + kRangeInPixels * pixel_m);
}

Planes fit_planes(const DeviceImage<float>& depth_m, float pixel_m, const Planes& guess, float radius_px) {
  constexpr float kRangeM = 0.016f;  // Above the noise of consumer cameras, and below the thickness of a hand.
  return fit_planes_from(guess.view(), depth_m, pixel_m, radius_px, kRangeM);
}

}  // namespace vrecon
#endif
