#pragma once

#include "core/launch.hpp"

/// The arithmetic of the networks, on rows of floats: a row for each point, pixel or cell, and a column for each
/// channel. Each operation is a functor, which a GPU runs. Most also have an `apply`, which computes the same for a
/// range of rows with the CPU's widest vectors. `run` picks between the two.
namespace vrecon {

/// Every layer's width is a multiple of this, which is the most floats that a SIMD register holds.
inline constexpr int kChannelStep = 16;

inline constexpr int kMostTaps = 27;  ///< A convolution reads up to 3 x 3 x 3 neighbours.

/// A GPU loads this many floats at once. Every row starts on such a boundary.
struct alignas(16) Float4 {
  std::array<float, 4> values;

  VRECON_HOST_DEVICE static Float4 at(const float* first) { return *reinterpret_cast<const Float4*>(first); }
};

/// A dense layer: output = input * weights + bias + addend, followed by a ReLU if that is asked for. With `neighbours`
/// it is a convolution, in which each output row sums over several input rows, its taps.
struct Linear {
  const float* input = nullptr;
  int inputs = 0, outputs = 0;     ///< The channels of an input row and of an output row.
  const float* weights = nullptr;  ///< taps() x inputs x outputs.
  const float* bias = nullptr;     ///< May be null.

  /// Null, or `neighbour_count` input rows for each output row, with -1 for a row of zeros.
  const int* neighbours = nullptr;

  const float* addend = nullptr;  ///< A row for each output row. May be null, or `output` itself.
  bool relu = false;
  float* output = nullptr;
  std::int64_t rows = 0;  ///< Only tiles() and operator() need the number of output rows, and run() sets it.
  int neighbour_count = kMostTaps;

  VRECON_HOST_DEVICE int taps() const { return neighbours != nullptr ? neighbour_count : 1; }

  /// Returns the input row that an output row reads at a tap, or -1 if there is none.
  VRECON_HOST_DEVICE std::int64_t source(std::int64_t row, int tap) const {
    return neighbours != nullptr ? neighbours[row * neighbour_count + tap] : row;
  }

  /// Returns how many times operator() must be called.
  std::int64_t tiles() const { return (rows + 3) / 4 * (outputs / 4); }

  /// Computes a tile of four rows and four outputs, so that a GPU's thread uses each value that it loads four times.
  VRECON_HOST_DEVICE void operator()(std::int64_t tile) const {
    const std::int64_t top = tile / (outputs / 4) * 4;
    const int left = int(tile % (outputs / 4)) * 4;
    std::array<Float4, 4> sums{};
    for (int tap = 0; tap < taps(); ++tap) {
      std::array<std::int64_t, 4> from{};
      for (int r = 0; r < 4; ++r) from[r] = top + r < rows ? source(top + r, tap) : -1;
      for (int i = 0; i < inputs; i += 4) {
        std::array<Float4, 4> input_tile{}, weight_tile{};
        for (int r = 0; r < 4; ++r) {
          if (from[r] >= 0) input_tile[r] = Float4::at(input + from[r] * inputs + i);
          weight_tile[r] = Float4::at(weights + std::ptrdiff_t{tap * inputs + i + r} * outputs + left);
        }
        VRECON_UNROLL
        for (int k = 0; k < 64; ++k) {  // A product of two 4 x 4 matrices, as one unrolled loop.
          const int inner = k / 16, r = k / 4 % 4, column = k % 4;
          sums[r].values[column] += input_tile[r].values[inner] * weight_tile[inner].values[column];
        }
      }
    }
    VRECON_UNROLL
    for (int k = 0; k < 16; ++k) {
      if (top + k / 4 < rows) store(top + k / 4, left + k % 4, sums[k / 4].values[k % 4]);
    }
  }

  /// Finishes output `o` of a row, given its sum over the inputs.
  VRECON_HOST_DEVICE void store(std::int64_t row, int o, float sum) const {
    sum += (bias != nullptr ? bias[o] : 0) + (addend != nullptr ? addend[row * outputs + o] : 0);
    output[row * outputs + o] = relu && sum < 0 ? 0 : sum;
  }
};
void apply(const Linear& kernel, std::int64_t begin, std::int64_t end);

/// Backpropagates to the weights on the CPU: adds input^T * gradient, over the first `rows` rows, to `weight_gradient`.
/// `gradient` is that of the loss by the layer's outputs before the ReLU.
void add_weight_gradient(const Linear& layer, const float* gradient, std::int64_t rows, float* weight_gradient);

/// Merges any number of views, in any order, by attention on each channel. The input has a row for each view of each
/// point, which holds `channels` values and then as many scores. Each channel of the output is
///
///     sum over views of gate(score) * value / (1 + sum over views of gate(score))
///
/// The 1 stands for a view with a value of 0, which wins where no real view knows anything.
struct PoolViews {
  const float* input = nullptr;
  int views = 0, channels = 0;
  float* output = nullptr;

  /// The gate is (1 + score / 8)^8, which is close to exp(score) and costs three multiplications. This is its base,
  /// limited so that the gate neither vanishes nor overflows.
  VRECON_HOST_DEVICE static float gate_root(float score) {
    constexpr float kLowest = 0.05f, kHighest = 100;
    return clamp(1 + score / 8, kLowest, kHighest);
  }
  VRECON_HOST_DEVICE static float gate(float score) { return square(square(square(gate_root(score)))); }

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    for (int first = 0; first < channels; first += kChannelStep) {
      std::array<float, kChannelStep> sum{}, total_weight{};
      for (int v = 0; v < views; ++v) {
        const float* values = input + (row * views + v) * 2 * channels + first;
        VRECON_VECTORIZE
        for (int c = 0; c < kChannelStep; ++c) {
          const float weight = gate(values[channels + c]);
          sum[c] += weight * values[c];
          total_weight[c] += weight;
        }
      }
      VRECON_VECTORIZE
      for (int c = 0; c < kChannelStep; ++c) output[row * channels + first + c] = sum[c] / (1 + total_weight[c]);
    }
  }
};
void apply(const PoolViews& kernel, std::int64_t begin, std::int64_t end);

/// Backpropagates through PoolViews, whose output must have been computed.
struct PoolViewsGradient {
  PoolViews pool;
  const float* gradient = nullptr;  ///< The loss's gradient by the output.
  float* input_gradient = nullptr;  ///< Receives its gradient by the values and the scores.

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const int channels = pool.channels;
    for (int first = 0; first < channels; first += kChannelStep) {
      std::array<float, kChannelStep> total_weight{};
      for (int v = 0; v < pool.views; ++v) {
        const float* scores = pool.input + ((row * pool.views + v) * 2 + 1) * channels + first;
        VRECON_VECTORIZE
        for (int c = 0; c < kChannelStep; ++c) total_weight[c] += PoolViews::gate(scores[c]);
      }
      for (int v = 0; v < pool.views; ++v) {
        const std::int64_t at = (row * pool.views + v) * 2 * channels + first, out = row * channels + first;
        VRECON_VECTORIZE
        for (int c = 0; c < kChannelStep; ++c) {
          const float score = pool.input[at + channels + c];
          const float share = gradient[out + c] * PoolViews::gate(score) / (1 + total_weight[c]);
          input_gradient[at + c] = share;
          input_gradient[at + channels + c] =
              share * (pool.input[at + c] - pool.output[out + c]) / PoolViews::gate_root(score);
        }
      }
    }
  }
};
void apply(const PoolViewsGradient& kernel, std::int64_t begin, std::int64_t end);

/// A kernel that has no `apply` of its own is called for each row in turn.
template <class Kernel>
void apply(const Kernel& kernel, std::int64_t begin, std::int64_t end) {
  detail::with_best_instructions([&] {
    const Kernel own = kernel;
    for (std::int64_t row = begin; row < end; ++row) own(row);
  });
}

/// Runs a kernel on this many output rows, on a GPU or on all of the CPU's cores.
template <class Kernel>
void run(Device device, std::int64_t rows, Kernel kernel) {
  constexpr std::int64_t kRowsPerRange = 96;  // A multiple of the height of every tile.
  if (device != Device::kCuda) {
    parallel_ranges(rows, kRowsPerRange, [&](std::int64_t begin, std::int64_t end) { apply(kernel, begin, end); });
  } else if constexpr (std::is_base_of_v<Linear, Kernel>) {
    kernel.rows = rows;
    cuda::launch<Linear>(kernel.tiles(), kernel);
  } else {
    cuda::launch(rows, kernel);
  }
}

}  // namespace vrecon
