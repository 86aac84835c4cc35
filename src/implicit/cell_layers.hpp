#pragma once

#include <vrecon/implicit/observation.hpp>

#include "implicit/cells.hpp"
#include "nn/layers.hpp"

/// The layers of GeoNet that read its cells or its views. They are run in the same way as those of nn/layers.hpp.
namespace vrecon {

/// Interpolates the cells' features trilinearly at a point. `features` has a row for each cell.
struct Interpolate {
  const float* features = nullptr;
  int channels = 0;
  CellLookup lookup;
  const Vec3* points_m = nullptr;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const { blend(row, Corners::around(points_m[row], lookup)); }

  VRECON_HOST_DEVICE void blend(std::int64_t row, const Corners& corners) const {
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

/// Backpropagates through Interpolate on the CPU: adds the `gradient` of its first `rows` rows to that of the cells'
/// features.
void add_feature_gradient(const Interpolate& kernel, const float* gradient, std::int64_t rows, float* feature_gradient);

/// EncodePoints in the CPU's widest vectors.
void apply(const EncodePoints& kernel, std::int64_t begin, std::int64_t end);

/// Writes out the Corners of a point, with which training backpropagates through Interpolate on a GPU.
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
