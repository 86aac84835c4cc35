#pragma once

#include <vrecon/implicit/observation.hpp>

#include "implicit/cells.hpp"
#include "nn/layers.hpp"

/// The steps of GeoNet that read its cells or its views. They are run as those of nn/layers.hpp are.
namespace vrecon {

/// Trilinear interpolation of the cells' features at points.
struct Interpolate {
  const float* features = nullptr;
  int channels = 0;
  CellLookup lookup;
  const Vec3* points_m = nullptr;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const Corners corners = Corners::around(points_m[row], lookup);
    VRECON_VECTORIZE
    for (int c = 0; c < channels; ++c) {
      float sum = 0;
      VRECON_UNROLL
      for (int i = 0; i < 8; ++i) sum += corners.weights[i] * features[std::int64_t{corners.cells[i]} * channels + c];
      output[row * channels + c] = sum;
    }
  }
};
void apply(const Interpolate& kernel, std::int64_t begin, std::int64_t end);

/// Adds to `feature_gradient` what the first `rows` rows of `kernel` give it.
void add_feature_gradient(const Interpolate& kernel, const float* gradient, std::int64_t rows, float* feature_gradient);

void apply(const EncodePoints& kernel, std::int64_t begin, std::int64_t end);

/// Where each point's features are interpolated from.
struct ListCorners {
  CellLookup lookup;
  const Vec3* points_m = nullptr;
  int* cells = nullptr;
  float* weights = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const Corners corners = Corners::around(points_m[row], lookup);
    for (int i = 0; i < 8; ++i) {
      cells[8 * row + i] = corners.cells[i];
      weights[8 * row + i] = corners.weights[i];
    }
  }
};

}  // namespace vrecon
