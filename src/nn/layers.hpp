#pragma once

#include "core/launch.hpp"

/// The arithmetic of the networks, on plain rows of floats. Each step is a functor, and an `apply` that
/// gives the same for a range of rows with the processor's widest vectors. `run` picks between them.
namespace vrecon {

inline constexpr int kChannelStep = 16;  ///< Every layer's width is a multiple of this.

inline constexpr int kMostTaps = 27;  ///< A convolution reads up to 3 x 3 x 3 neighbours.

/// What a GPU loads at once. Rows start on such a boundary.
struct alignas(16) Four {
  std::array<float, 4> values;

  VRECON_HOST_DEVICE static Four at(const float* first) { return *reinterpret_cast<const Four*>(first); }
};

/// A dense layer or, with `neighbours`, a convolution over sparse cells.
struct Linear {
  const float* input = nullptr;
  int inputs = 0, outputs = 0;
  const float* weights = nullptr;  ///< taps() x inputs x outputs.
  const float* bias = nullptr;     ///< Optional.
  const int* neighbours =
      nullptr;                    ///< Optional: `neighbour_count` input rows for each output row; -1 is a row of zeros.
  const float* addend = nullptr;  ///< Optional rows, added before the ReLU. They may be `output` itself.
  bool relu = false;
  float* output = nullptr;
  std::int64_t rows = 0;  ///< For operator().
  int neighbour_count = kMostTaps;

  VRECON_HOST_DEVICE int taps() const { return neighbours != nullptr ? neighbour_count : 1; }
  VRECON_HOST_DEVICE std::int64_t source(std::int64_t row, int tap) const {
    return neighbours != nullptr ? neighbours[row * neighbour_count + tap] : row;
  }

  std::int64_t tiles() const { return (rows + 3) / 4 * (outputs / 4); }

  /// Takes a tile of four rows and four outputs, so that a GPU's thread uses each value that it loads four times.
  VRECON_HOST_DEVICE void operator()(std::int64_t tile) const {
    const std::int64_t top = tile / (outputs / 4) * 4;
    const int left = int(tile % (outputs / 4)) * 4;
    std::array<Four, 4> sums{};
    for (int tap = 0; tap < taps(); ++tap) {
      std::array<std::int64_t, 4> from{};
      for (int r = 0; r < 4; ++r) from[r] = top + r < rows ? source(top + r, tap) : -1;
      for (int i = 0; i < inputs; i += 4) {
        std::array<Four, 4> given{}, factors{};
        for (int r = 0; r < 4; ++r) {
          if (from[r] >= 0) given[r] = Four::at(input + from[r] * inputs + i);
          factors[r] = Four::at(weights + std::ptrdiff_t{tap * inputs + i + r} * outputs + left);
        }
        VRECON_UNROLL
        for (int k = 0; k < 64; ++k)
          sums[k / 4 % 4].values[k % 4] += given[k / 4 % 4].values[k / 16] * factors[k / 16].values[k % 4];
      }
    }
    VRECON_UNROLL
    for (int k = 0; k < 16; ++k) {
      if (top + k / 4 < rows) store(top + k / 4, left + k % 4, sums[k / 4].values[k % 4]);
    }
  }

  VRECON_HOST_DEVICE void store(std::int64_t row, int o, float sum) const {
    sum += (bias != nullptr ? bias[o] : 0) + (addend != nullptr ? addend[row * outputs + o] : 0);
    output[row * outputs + o] = relu && sum < 0 ? 0 : sum;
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

/// For the kernels that have no version of their own.
template <class Kernel>
void apply(const Kernel& kernel, std::int64_t begin, std::int64_t end) {
  detail::with_best_instructions([&] {
    const Kernel own = kernel;
    for (std::int64_t row = begin; row < end; ++row) own(row);
  });
}

template <class Kernel>
void run(Device device, std::int64_t rows, Kernel kernel) {
  if (device != Device::kCuda) {
    parallel_ranges(rows, 96, [&](std::int64_t begin, std::int64_t end) { apply(kernel, begin, end); });
  } else if constexpr (std::is_base_of_v<Linear, Kernel>) {
    kernel.rows = rows;
    cuda::launch<Linear>(kernel.tiles(), kernel);
  } else {
    cuda::launch(rows, kernel);
  }
}

}  // namespace vrecon
