#pragma once

#include "color/blending.hpp"

namespace vrecon {

/// What ColorNet is told about one photo's view of one vertex. Colours are differences from the plain blend.
enum ColorFeature : std::uint8_t {
  kSharpColor = 0,
  kSoftColor = 3,
  kFacing = 6,
  kHidden,
  kEdge,
  kPsdfNear,
  kPsdfFar,
  kEvidence,
  kBlendShare,
  kBlendWeight,
  kBrightness,
  kInPhoto,  ///< If it is 0, so is every other feature.
  kColorFeatures
};
inline constexpr float kColorUnit = 64;  ///< Of 255.

/// The ColorFeatures of vertices: one row for each vertex and photo.
struct EncodeColorSamples {
  ColorSamplesView glimpses;
  const Eigen::Vector4f* blended = nullptr;
  std::int64_t first = 0;  ///< The vertex of the first rows.
  float* features = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t vertex = first + i;
    const Vec3 blend = blended[vertex].head<3>();
    float total = 0.01f;
    for (int p = 0; p < glimpses.count; ++p) total += glimpses.photos[p][vertex].weight;
    for (int p = 0; p < glimpses.count; ++p) {
      const ColorSample& glimpse = glimpses.photos[p][vertex];
      float* row = features + (i * glimpses.count + p) * kColorFeatures;
      for (int f = 0; f < kColorFeatures; ++f) row[f] = 0;
      if (!glimpse.in_photo) continue;
      Eigen::Map<Vec3>(row + kSharpColor) = (glimpse.sharp - blend) * (1 / kColorUnit);
      Eigen::Map<Vec3>(row + kSoftColor) = (glimpse.soft - blend) * (1 / kColorUnit);
      row[kFacing] = glimpse.facing;
      row[kHidden] = clamp(glimpse.hidden_m * 25, 0, 1);
      row[kEdge] = clamp(glimpse.edge_m * 30, 0, 1);
      row[kPsdfNear] = clamp(glimpse.psdf_m * 50, -1, 1);
      row[kPsdfFar] = clamp(glimpse.psdf_m * 5, -1, 1);
      row[kEvidence] = glimpse.evidence;
      row[kBlendShare] = glimpse.weight / total;
      row[kBlendWeight] = total / (total + 0.05f);
      row[kBrightness] = glimpse.sharp.sum() * (1 / 384.0f) - 1;
      row[kInPhoto] = 1;
    }
  }
};

}  // namespace vrecon
