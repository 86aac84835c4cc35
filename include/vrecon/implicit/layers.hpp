#pragma once

#include <vrecon/implicit/observation.hpp>

/// The arithmetic of the networks, on plain rows of floats. Each step is a functor for one row, and an `apply` that
/// gives the same for a range of rows with the processor's widest vectors.
namespace vrecon {

inline constexpr int kChannelStep = 16;  ///< Every layer's width is a multiple of this.

/// A dense layer or, with `neighbours`, a convolution over sparse cells.
struct Linear {
  const float* input = nullptr;
  int inputs = 0, outputs = 0;
  const float* weights = nullptr;   ///< taps() x inputs x outputs.
  const float* bias = nullptr;      ///< Optional.
  const int* neighbours = nullptr;  ///< Optional: kNeighbours input rows for each output row; -1 is a row of zeros.
  const float* addend = nullptr;    ///< Optional rows, added before the ReLU. They may be `output` itself.
  bool relu = false;
  float* output = nullptr;

  VRECON_HOST_DEVICE int taps() const { return neighbours != nullptr ? kNeighbours : 1; }
  VRECON_HOST_DEVICE std::int64_t source(std::int64_t row, int tap) const {
    return neighbours != nullptr ? neighbours[row * kNeighbours + tap] : row;
  }

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    for (int o = 0; o < outputs; ++o) {
      float sum = (bias != nullptr ? bias[o] : 0) + (addend != nullptr ? addend[row * outputs + o] : 0);
      for (int tap = 0; tap < taps(); ++tap) {
        const std::int64_t from = source(row, tap);
        for (int i = 0; from >= 0 && i < inputs; ++i) {
          sum += input[from * inputs + i] * weights[(tap * inputs + i) * outputs + o];
        }
      }
      output[row * outputs + o] = relu && sum < 0 ? 0 : sum;
    }
  }
};
void apply(const Linear& kernel, std::int64_t begin, std::int64_t end);

/// Adds to `weight_gradient` what the first `rows` rows of `layer` give it. `gradient` is that of the sums.
void add_weight_gradient(const Linear& layer, const float* gradient, std::int64_t rows, float* weight_gradient);

/// Merges any number of views, in any order. Each view gives `channels` values and as many scores; each channel is the
/// mean of its values weighted by gate(score), with a value of 0 and a weight of 1 for "no view knows".
struct PoolViews {
  const float* input = nullptr;
  int views = 0, channels = 0;
  float* output = nullptr;

  /// The gate is this to the 8th power: close to exp(score), at the cost of three multiplications.
  VRECON_HOST_DEVICE static float gate_root(float score) { return clamp(1 + score / 8, 0.05f, 100); }
  VRECON_HOST_DEVICE static float gate(float score) { return square(square(square(gate_root(score)))); }

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    for (int first = 0; first < channels; first += kChannelStep) {
      std::array<float, kChannelStep> sum{}, total{};
      for (int v = 0; v < views; ++v) {
        const float* values = input + (row * views + v) * 2 * channels + first;
        VRECON_VECTORIZE
        for (int c = 0; c < kChannelStep; ++c) {
          const float weight = gate(values[channels + c]);
          sum[c] += weight * values[c];
          total[c] += weight;
        }
      }
      VRECON_VECTORIZE
      for (int c = 0; c < kChannelStep; ++c) output[row * channels + first + c] = sum[c] / (1 + total[c]);
    }
  }
};
void apply(const PoolViews& kernel, std::int64_t begin, std::int64_t end);

/// The gradient of PoolViews, whose output must have been computed.
struct PoolViewsGradient {
  PoolViews pool;
  const float* gradient = nullptr;
  float* input_gradient = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const int channels = pool.channels;
    for (int first = 0; first < channels; first += kChannelStep) {
      std::array<float, kChannelStep> total{};
      for (int v = 0; v < pool.views; ++v) {
        const float* scores = pool.input + ((row * pool.views + v) * 2 + 1) * channels + first;
        VRECON_VECTORIZE
        for (int c = 0; c < kChannelStep; ++c) total[c] += PoolViews::gate(scores[c]);
      }
      for (int v = 0; v < pool.views; ++v) {
        const std::int64_t at = (row * pool.views + v) * 2 * channels + first, out = row * channels + first;
        VRECON_VECTORIZE
        for (int c = 0; c < kChannelStep; ++c) {
          const float score = pool.input[at + channels + c];
          const float share = gradient[out + c] * PoolViews::gate(score) / (1 + total[c]);
          input_gradient[at + c] = share;
          input_gradient[at + channels + c] =
              share * (pool.input[at + c] - pool.output[out + c]) / PoolViews::gate_root(score);
        }
      }
    }
  }
};
void apply(const PoolViewsGradient& kernel, std::int64_t begin, std::int64_t end);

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

}  // namespace vrecon
