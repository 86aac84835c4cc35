#include "implicit/cell_layers.hpp"

#include <algorithm>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "implicit/cell_layers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vrecon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, kChannelStep> kTag;
constexpr int kLanes = hn::MaxLanes(kTag);
using Floats = hn::Vec<decltype(kTag)>;

/// add_feature_gradient, compiled for this instruction set.
void sum_feature_gradient(const Interpolate& kernel, const float* gradient, std::int64_t rows, float* result) {
  for (std::int64_t row = 0; row < rows; ++row) {
    const Corners corners = Corners::around(kernel.points_m[row], kernel.lookup);
    for (int i = 0; i < 8; ++i) {
      float* sums = result + std::ptrdiff_t{corners.cells[i]} * kernel.channels;
      VRECON_VECTORIZE
      for (int c = 0; c < kernel.channels; ++c) sums[c] += corners.weights[i] * gradient[row * kernel.channels + c];
    }
  }
}

/// Interpolates at a range of points. It finds the corners of a batch of them and prefetches their features before it
/// reads any, which hides the wait for memory.
HWY_FLATTEN void interpolate_rows(const Interpolate& kernel, std::int64_t begin, std::int64_t end) {
  constexpr int kBatch = 24, kFloatsPerCacheLine = 16;
  const Interpolate local = kernel;
  std::array<Corners, kBatch> batch;  // NOLINT(*-member-init): filled below.
  for (std::int64_t first = begin; first < end; first += kBatch) {
    const int count = int(std::min<std::int64_t>(kBatch, end - first));
    for (int i = 0; i < count; ++i) {
      batch[i] = Corners::around(local.points_m[first + i], local.lookup);
      if (i > 0 && batch[i].cells[0] == batch[i - 1].cells[0]) continue;
      for (const int cell : batch[i].cells) {
        for (int c = 0; c < local.channels; c += kFloatsPerCacheLine)
          __builtin_prefetch(local.features + std::ptrdiff_t{cell} * local.channels + c);
      }
    }
    for (int i = 0; i < count; ++i) local.blend(first + i, batch[i]);
  }
}

/// PsdfView::blend in SIMD instructions, without its last step. Outside the image all four weights are 0.
HWY_INLINE void blend_pixels(const PsdfView& view, const Vec3& projected, float* features) {
  static constexpr PsdfScales kScales;
  const int x = int(projected.x()), y = int(projected.y());
  const float right = projected.x() - float(x), down = projected.y() - float(y);
  const float bottom = projected.z() > 0 ? down : 0;
  const float top = projected.z() > 0 ? 1 - down : 0;
  const std::array<float, 4> weights = {top - top * right, top * right, bottom - bottom * right, bottom * right};
  VRECON_UNROLL
  for (int f = 0; f < kPsdfFeatures; f += kLanes) {
    const Floats depth = hn::Set(kTag, projected.z()) * hn::LoadU(kTag, &kScales.is_depth[f]);
    Floats sum = hn::Zero(kTag);
    VRECON_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const float* values = view.pixels(x + corner % 2, y + corner / 2).values.data();
      const Floats scale = hn::MulAdd(hn::Set(kTag, values[kIncidence]), hn::LoadU(kTag, &kScales.normal[f]),
                                      hn::LoadU(kTag, &kScales.plain[f]));
      const Floats feature =
          hn::Clamp((hn::Load(kTag, values + f) - depth) * scale, hn::Set(kTag, -1), hn::Set(kTag, 1));
      sum = hn::MulAdd(hn::Set(kTag, weights[corner]), feature, sum);
    }
    hn::StoreU(sum, kTag, features + f);
  }
}

/// Encodes a range of points. It projects a batch of them and prefetches their pixels before it reads any, which hides
/// the wait for memory.
HWY_FLATTEN void encode_rows(const EncodePoints& kernel, std::int64_t begin, std::int64_t end) {
  constexpr int kBatch = 32;
  std::array<std::array<Vec3, kBatch>, kMaxCameras> projected;
  for (std::int64_t first = begin; first < end; first += kBatch) {
    const int count = int(std::min<std::int64_t>(kBatch, end - first));
    const Vec3* points_m = kernel.points_m + first;
    for (int v = 0; v < kernel.view_count; ++v) {
      const PsdfView view = kernel.views[v];
      for (int i = 0; i < count; ++i) {
        const Vec3& at = projected[v][i] = view.crop.locate(points_m[i]);
        for (int corner = 0; corner < 4; ++corner)
          __builtin_prefetch(&view.pixels(int(at.x()) + corner % 2, int(at.y()) + corner / 2));
      }
    }
    for (int v = 0; v < kernel.view_count; ++v) {
      const PsdfView view = kernel.views[v];
      for (int i = 0; i < count; ++i) {
        float* features = kernel.features + ((first + i) * kernel.view_count + v) * kPsdfFeatures;
        blend_pixels(view, projected[v][i], features);
        view.finish(projected[v][i].z(), points_m[i].y() - kernel.floor_m, features);
      }
    }
  }
}

}  // namespace
}  // namespace vrecon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon {
namespace {

HWY_EXPORT(sum_feature_gradient);
HWY_EXPORT(interpolate_rows);
HWY_EXPORT(encode_rows);

}  // namespace

void apply(const Interpolate& kernel, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(interpolate_rows)(kernel, begin, end);
}
void apply(const EncodePoints& kernel, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(encode_rows)(kernel, begin, end);
}
void add_feature_gradient(const Interpolate& kernel, const float* gradient, std::int64_t rows,
                          float* feature_gradient) {
  HWY_DYNAMIC_DISPATCH(sum_feature_gradient)(kernel, gradient, rows, feature_gradient);
}

}  // namespace vrecon
#endif
