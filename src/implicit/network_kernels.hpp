#pragma once

#include <cstring>
#include <vrecon/geometry/field.hpp>

#include "implicit/architecture.hpp"

/// The steps that only inference takes.
namespace vrecon {

template <int Count>
VRECON_HOST_DEVICE float dot(const float* a, const float* b) {
  return Eigen::Map<const Eigen::Vector<float, Count>>(a).dot(Eigen::Map<const Eigen::Vector<float, Count>>(b));
}

/// Each row of the output is a row of the input, or zeros for an index of -1, plus its own row of the addend.
struct GatherRows {
  const float* input = nullptr;
  const int* indices = nullptr;
  int channels = 0;
  const float* addend = nullptr;  ///< Optional.
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const std::int64_t from = indices[row];
    for (int c = 0; c < channels; ++c)
      output[row * channels + c] =
          (from < 0 ? 0 : input[from * channels + c]) + (addend == nullptr ? 0 : addend[row * channels + c]);
  }
};

/// GeoNet's last step. Outside the cells the field is empty.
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

/// exp(x) for x from -30 to 30, to 4 digits, without a call.
VRECON_HOST_DEVICE inline float quick_exp(float x) {
  const float twos = x * std::numbers::log2e_v<float> + 127;
  const int whole = int(twos), bits = whole << 23;
  const float part = twos - float(whole);
  float power = 0;
  memcpy(&power, &bits, sizeof power);
  return power * (1 + part * (0.695976f + part * (0.224940f + part * 0.079084f)));
}

/// ColorNet's last step: the softmax mean of each photo's two colours and of the tinted blend.
struct MixColors : ColorNetShape {
  int photos = 0;
  const float *features = nullptr, *own = nullptr;       ///< A row for each vertex and photo.
  const float *context = nullptr, *informing = nullptr;  ///< A row for each vertex: pooled, and through its layer.
  const float *sharp_score = nullptr, *soft_score = nullptr, *fill = nullptr;
  const Eigen::Vector4f* blended = nullptr;
  Rgb* colors = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    using Row = Eigen::Vector<float, kWidth>;
    Vec3 sum = Vec3::Zero();
    for (int c = 0; c < kContext; ++c)
      sum += context[v * kContext + c] * Eigen::Map<const Vec3>(fill + std::ptrdiff_t{3} * c);
    float total = 1;
    for (std::int64_t row = v * photos; row < (v + 1) * photos; ++row) {
      const float* seen = features + row * kColorFeatures;
      if (seen[kInPhoto] == 0) continue;
      const Row informed =
          (Eigen::Map<const Row>(own + row * kWidth) + Eigen::Map<const Row>(informing + v * kWidth)).cwiseMax(0.0f);
      const float sharp = quick_exp(clamp(dot<kWidth>(informed.data(), sharp_score), -30, kMostScore));
      const float soft = quick_exp(clamp(dot<kWidth>(informed.data(), soft_score), -30, kMostScore));
      sum += sharp * Eigen::Map<const Vec3>(seen + kSharpColor) + soft * Eigen::Map<const Vec3>(seen + kSoftColor);
      total += sharp + soft;
    }
    colors[v] = to_rgb(blended[v].head<3>() + kColorUnit / total * sum);
  }
};

}  // namespace vrecon
