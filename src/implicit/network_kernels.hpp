#pragma once

#include <cstring>
#include <vrecon/geometry/field.hpp>

#include "implicit/architecture.hpp"

/// Only inference uses these kernels. Training does the same with libtorch's operations.
namespace vrecon {

template <int Count>
VRECON_HOST_DEVICE float dot(const float* a, const float* b) {
  return Eigen::Map<const Eigen::Vector<float, Count>>(a).dot(Eigen::Map<const Eigen::Vector<float, Count>>(b));
}

/// Sets output[row] = input[indices[row]] + addend[row]. An index of -1 stands for a row of zeros.
struct GatherRows {
  const float* input = nullptr;
  const int* indices = nullptr;
  int channels = 0;
  const float* addend = nullptr;  ///< May be null.
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const std::int64_t from = indices[row];
    float* sum = output + row * channels;
    if (from < 0) {
      for (int c = 0; c < channels; ++c) sum[c] = 0;
    } else {
      for (int c = 0; c < channels; ++c) sum[c] = input[from * channels + c];
    }
    if (addend == nullptr) return;
    for (int c = 0; c < channels; ++c) sum[c] += addend[row * channels + c];
  }
};

/// GeoNet's last step, which turns the head's output into a truncated signed distance. A point outside the cells is
/// empty space.
struct ReadOut {
  const float *head = nullptr, *readout = nullptr;
  CellLookup cells;
  const Vec3* points_m = nullptr;
  float* distances_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const float distance_m =
        GeoNetShape::kOutputUnitM * dot<GeoNetShape::kHead>(readout, head + i * GeoNetShape::kHead);
    distances_m[i] = cells.covers(points_m[i]) ? clamp(distance_m, -kDistanceLimitM, kDistanceLimitM) : kDistanceLimitM;
  }
};

/// Returns exp(x) for x from -30 to 30, to 4 digits, without calling a function. It writes x / log(2) as a whole part,
/// which goes straight into a float's exponent, and a fraction, for which a cubic gives the power of 2.
VRECON_HOST_DEVICE inline float quick_exp(float x) {
  constexpr float kExponentBias = 127;
  constexpr int kMantissaBits = 23;
  constexpr float kLinear = 0.695976f, kQuadratic = 0.224940f, kCubic = 0.079084f;
  const float exponent = x * std::numbers::log2e_v<float> + kExponentBias;
  const int whole = int(exponent), bits = whole << kMantissaBits;
  const float fraction = exponent - float(whole);
  float power = 0;
  memcpy(&power, &bits, sizeof power);
  return power * (1 + fraction * (kLinear + fraction * (kQuadratic + fraction * kCubic)));
}

/// ColorNet's last step: the softmax mean of each photo's two colours and of the tinted blend. ColorNetLayers explains
/// the names.
struct MixColors {
  static constexpr int kWidth = ColorNetShape::kWidth, kContext = ColorNetShape::kContext;

  int photos = 0;
  const float *features = nullptr, *embedding = nullptr;  ///< A row for each vertex and photo.
  const float *pooled = nullptr, *context = nullptr;      ///< A row for each vertex.
  const float *sharp_score = nullptr, *soft_score = nullptr, *fill = nullptr;
  const int* vertices = nullptr;  ///< Indices into the next three arrays.
  const int* is_open = nullptr;   ///< Only a vertex for which this is 1 gets a colour.
  const Eigen::Vector4f* blended = nullptr;
  Rgb* colors = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    using Row = Eigen::Vector<float, kWidth>;
    const int vertex = vertices[v];
    if (is_open[vertex] == 0) return;

    // All colours here are differences from the blend, so the blend itself adds only its tint, with a weight of 1.
    Vec3 sum = Vec3::Zero();
    for (int c = 0; c < kContext; ++c)
      sum += pooled[v * kContext + c] * Eigen::Map<const Vec3>(fill + std::ptrdiff_t{3} * c);
    float total_weight = 1;
    for (std::int64_t row = v * photos; row < (v + 1) * photos; ++row) {
      const float* sample = features + row * kColorFeatures;
      if (sample[kInPhoto] == 0) continue;
      const Row hidden = (Eigen::Map<const Row>(embedding + row * kWidth) + Eigen::Map<const Row>(context + v * kWidth))
                             .cwiseMax(0.0f);
      const float sharp = softmax_weight(dot<kWidth>(hidden.data(), sharp_score));
      const float soft = softmax_weight(dot<kWidth>(hidden.data(), soft_score));
      sum += sharp * Eigen::Map<const Vec3>(sample + kSharpColor) + soft * Eigen::Map<const Vec3>(sample + kSoftColor);
      total_weight += sharp + soft;
    }
    colors[vertex] = to_rgb(blended[vertex].head<3>() + kColorUnit / total_weight * sum);
  }

 private:
  VRECON_HOST_DEVICE static float softmax_weight(float score) {
    constexpr float kLeastScore = -30;  // The end of quick_exp's range.
    return quick_exp(clamp(score, kLeastScore, ColorNetShape::kMostScore));
  }
};

}  // namespace vrecon
