#pragma once

#include "color/blending.hpp"

namespace vrecon {

/// The indices of what ColorNet is told about one ColorSample. Colours are given as differences from the plain blend,
/// in kColorUnit.
enum ColorFeature : std::uint8_t {
  kSharpColor = 0,  ///< Three channels of the sample's own pixel.
  kSoftColor = 3,   ///< Three channels of its patch.
  kFacing = 6,      ///< The cosine of the angle of incidence.
  kHidden,          ///< The distance behind the nearest part of the mesh, truncated at 4 cm.
  kEdge,            ///< The distance to an edge, truncated at 3.3 cm.
  kPsdfNear,        ///< The PSDF, truncated at 2 cm.
  kPsdfFar,         ///< The PSDF, truncated at 20 cm.
  kEvidence,        ///< ColorSample::evidence.
  kBlendShare,      ///< The sample's share of the plain blend.
  kBlendWeight,     ///< Nears 1 as the photos together see the vertex better.
  kBrightness,      ///< From -1 for black to 1 for white.
  kInPhoto,         ///< 1 or 0. If it is 0, so is every other feature.
  kColorFeatures
};

/// A colour feature of 1 is this many of the 255 levels.
inline constexpr float kColorUnit = 64;

/// Settles the colour of a vertex that is seen well, and on which the photos' pixels and patches agree. ColorNet could
/// only mix those, so the plain blend is as good.
struct SettleColors {
  ColorSamplesView samples;
  const Eigen::Vector4f* blended = nullptr;
  Rgb* colors = nullptr;   ///< A vertex that is settled gets its blend here, ...
  int* is_open = nullptr;  ///< ... and 0 here. Any other gets 1.

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    constexpr float kClearWeight = 0.3f;   // One photo has this weight 57 degrees from the normal, away from edges.
    constexpr float kAgreeingLevels = 12;  // Pixel and patch together may lie this far from the blend.
    const Vec3 blend = blended[v].head<3>();
    float total_weight = 0, spread = 0;
    for (int p = 0; p < samples.count; ++p) {
      const ColorSample& sample = samples.photos[p][v];
      total_weight += sample.weight;
      spread += sample.weight * ((sample.sharp - blend).squaredNorm() + (sample.soft - blend).squaredNorm());
    }
    is_open[v] = int(total_weight < kClearWeight || spread > total_weight * square(kAgreeingLevels));
    colors[v] = to_rgb(blend);
  }
};

/// Writes the ColorFeatures of a vertex, as one row for each photo. The trained weights depend on its scales.
struct EncodeColorSamples {
  ColorSamplesView samples;
  const Eigen::Vector4f* blended = nullptr;  ///< The plain Blend.
  const int* vertices = nullptr;             ///< The vertices whose rows `features` gets.
  float* features = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    constexpr float kHiddenPerM = 25, kEdgePerM = 30, kPsdfNearPerM = 50, kPsdfFarPerM = 5;
    constexpr float kLeastTotalWeight = 0.01f;
    constexpr float kHalfSeenWeight = 0.05f;  // At this total weight, kBlendWeight is one half.
    constexpr float kMidGreySum = 384;

    const int vertex = vertices[i];
    const Vec3 blend = blended[vertex].head<3>();
    float total_weight = kLeastTotalWeight;
    for (int p = 0; p < samples.count; ++p) total_weight += samples.photos[p][vertex].weight;
    for (int p = 0; p < samples.count; ++p) {
      const ColorSample& sample = samples.photos[p][vertex];
      float* row = features + (i * samples.count + p) * kColorFeatures;
      for (int f = 0; f < kColorFeatures; ++f) row[f] = 0;
      if (!sample.in_photo) continue;
      Eigen::Map<Vec3>(row + kSharpColor) = (sample.sharp - blend) * (1 / kColorUnit);
      Eigen::Map<Vec3>(row + kSoftColor) = (sample.soft - blend) * (1 / kColorUnit);
      row[kFacing] = sample.facing;
      row[kHidden] = clamp(sample.hidden_m * kHiddenPerM, 0, 1);
      row[kEdge] = clamp(sample.edge_m * kEdgePerM, 0, 1);
      row[kPsdfNear] = clamp(sample.psdf_m * kPsdfNearPerM, -1, 1);
      row[kPsdfFar] = clamp(sample.psdf_m * kPsdfFarPerM, -1, 1);
      row[kEvidence] = sample.evidence;
      row[kBlendShare] = sample.weight / total_weight;
      row[kBlendWeight] = total_weight / (total_weight + kHalfSeenWeight);
      row[kBrightness] = sample.sharp.sum() * (1 / kMidGreySum) - 1;
      row[kInPhoto] = 1;
    }
  }
};

}  // namespace vrecon
