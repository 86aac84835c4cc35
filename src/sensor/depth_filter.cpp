#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/sensor/depth_filter.hpp>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sensor/depth_filter.cpp"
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
  for (int x = 0; x < width; x += kLanes) {
    Floats least = all(kFar);
    for (int k = first; k <= last; ++k) least = hn::Min(least, load(row + x + k * stride) + all(costs[k - first]));
    hn::StoreU(least, kTag, &kernel.output(x, y));
  }
}

struct Tap {
  std::ptrdiff_t offset;
  float dx, dy, weight;
};

void fit_lanes(const FitPlanes& kernel, const std::vector<Tap>& taps, float possible, std::ptrdiff_t i) {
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
  for (const Tap& tap : taps) {
    const Floats dx = all(tap.dx), dy = all(tap.dy);
    const Floats miss = load(kernel.depth_m.data + i + tap.offset) - z - slope_x * dx - slope_y * dy;
    const Floats near = hn::Max(one - miss * miss * per_range2, zero), weight = all(tap.weight) * near * near;
    const Floats wx = weight * dx, wy = weight * dy, wr = weight * miss;
    total += weight, x += wx, y += wy, r += wr;
    xx += wx * dx, xy += wx * dy, yy += wy * dy, xr += wr * dx, yr += wr * dy, rr += wr * miss;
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
  std::vector<Tap> taps;
  float possible = 0;
  for (int reach = int(kernel.radius_px), dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      const float weight = kernel.tap_weight(dx, dy);
      if (weight > 0) taps.push_back({dy * width + dx, float(dx), float(dy), weight});
      possible += weight;
    }
  }
  for (std::ptrdiff_t i = begin * width; i < end * width; i += kLanes) fit_lanes(kernel, taps, possible, i);
}

}  // namespace
}  // namespace vrecon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon {
namespace {

HWY_EXPORT(erode_row);
HWY_EXPORT(fit_rows);

void erode_both_ways(Image<float>& image, int radius, float square_cost, const Vec2& linear_costs) {
  thread_local Image<float> between;
  between.reshape(image.width, image.height);
  apply(Erode{image.view(), between.span(), radius, true, square_cost, linear_costs.y()});
  apply(Erode{between.view(), image.span(), radius, false, square_cost, linear_costs.x()});
}

}  // namespace

void apply(const Erode& kernel) {
  parallel_for(kernel.input.height, [&](std::int64_t y) { HWY_DYNAMIC_DISPATCH(erode_row)(kernel, int(y)); });
}

void apply(const FitPlanes& kernel) {
  parallel_ranges(kernel.depth_m.height, 16,
                  [&](std::int64_t begin, std::int64_t end) { HWY_DYNAMIC_DISPATCH(fit_rows)(kernel, begin, end); });
}

void erode(Image<float>& image, int radius) { erode_both_ways(image, radius, 0, Vec2::Zero()); }

void find_nearest_seeds(Image<float>& image) { erode_both_ways(image, kFilterMargin, 64 * 64, {64, 1}); }

void guess_planes(const Image<float>& depth_m, float pixel_m, Planes& planes) {
  thread_local Image<float> level;
  level.reshape(depth_m.width, depth_m.height);
  std::ranges::fill(level.pixels, 0.0f);
  apply(FitPlanes{depth_m.view(),
                  {depth_m.view(), level.view(), level.view()},
                  planes.reshape(depth_m.width, depth_m.height),
                  3,
                  0.02f + 5 * pixel_m,
                  pixel_m});
}

void fit_planes(const Image<float>& depth_m, float pixel_m, const Planes& guess, float radius_px, Planes& planes) {
  constexpr float kRangeM = 0.016f;  // Above the noise of consumer cameras, below the thickness of a hand.
  apply(FitPlanes{depth_m.view(), guess.view(), planes.reshape(depth_m.width, depth_m.height), radius_px, kRangeM,
                  pixel_m});
}

}  // namespace vrecon
#endif
