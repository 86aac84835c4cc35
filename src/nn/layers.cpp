// The CPU's versions of the layers, in SIMD instructions.
#include "nn/layers.hpp"

#include <algorithm>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/layers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vrecon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, kChannelStep> kTag;
constexpr int kLanes = hn::MaxLanes(kTag);
constexpr bool kManyRegisters = HWY_REGISTERS >= 32;
constexpr int kMaxInputs = 1024;  // The length of the row of zeros that stands for a missing neighbour.
using Floats = hn::Vec<decltype(kTag)>;

/// A piece of a matrix product, of Rows rows and Vectors * kLanes columns, that is small enough to stay in registers.
template <int Rows, int Vectors>
struct Tile {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): as a template argument, a vector type would lose its alignment.
  Floats sums[Rows][Vectors];

  /// Adds the outer product of a column, whose entry r is left[r][index], and the row at `right`.
  HWY_INLINE void add(const std::array<const float*, Rows>& left, std::ptrdiff_t index, const float* right) {
    VRECON_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Floats factor = hn::Set(kTag, left[r][index]);
      VRECON_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        sums[r][v] = hn::MulAdd(factor, hn::LoadU(kTag, right + std::ptrdiff_t{v} * kLanes), sums[r][v]);
      }
    }
  }

  HWY_INLINE void fill(const float* row) {
    VRECON_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) {
      sums[i / Vectors][i % Vectors] = hn::LoadU(kTag, row + std::ptrdiff_t{i % Vectors} * kLanes);
    }
  }

  /// Stores the first `rows` rows, plus `addend` if there is one. Values are raised to `lower_limit`, which is 0 for a
  /// ReLU.
  HWY_INLINE void store(std::int64_t rows, std::ptrdiff_t stride, const float* addend, float lower_limit,
                        float* out) const {
    VRECON_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) {
      if (i / Vectors >= rows) continue;
      const std::ptrdiff_t at = i / Vectors * stride + std::ptrdiff_t{i % Vectors} * kLanes;
      Floats value = sums[i / Vectors][i % Vectors];
      if (addend != nullptr) value += hn::LoadU(kTag, addend + at);
      hn::StoreU(hn::Max(value, hn::Set(kTag, lower_limit)), kTag, out + at);
    }
  }
};

alignas(64) constexpr std::array<float, kMaxInputs> kZeros{};
constexpr float kNoLimit = -std::numeric_limits<float>::infinity();

/// Computes one tile's width of a layer's outputs, from `column` on, for a range of rows.
template <int Rows, int Vectors>
void linear_columns(const Linear& layer, int column, std::int64_t begin, std::int64_t end) {
  const std::ptrdiff_t inputs = layer.inputs, outputs = layer.outputs;
  for (std::int64_t row = begin; row < end; row += Rows) {
    Tile<Rows, Vectors> tile;
    tile.fill(layer.bias != nullptr ? layer.bias + column : kZeros.data());
    for (int tap = 0; tap < layer.taps(); ++tap) {
      std::array<const float*, Rows> rows{};
      VRECON_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const std::int64_t from = layer.source(std::min(row + r, end - 1), tap);
        rows[r] = from < 0 ? kZeros.data() : layer.input + from * inputs;
      }
      const float* weights = layer.weights + tap * inputs * outputs + column;
      for (std::ptrdiff_t i = 0; i < inputs; ++i) tile.add(rows, i, weights + i * outputs);
    }
    const std::ptrdiff_t at = row * outputs + column;
    tile.store(end - row, outputs, layer.addend != nullptr ? layer.addend + at : nullptr, layer.relu ? 0 : kNoLimit,
               layer.output + at);
  }
}

/// Computes all of a layer's outputs for a range of rows. It picks a tile width that divides the remaining columns, and
/// as many rows as the registers then hold.
void linear_rows(const Linear& layer, std::int64_t begin, std::int64_t end) {
  HWY_ASSERT(layer.outputs % kChannelStep == 0 && (layer.neighbours == nullptr || layer.inputs <= kMaxInputs));
  for (int column = 0; column < layer.outputs;) {
    const int remaining = (layer.outputs - column) / kLanes;
    int vectors = std::min(remaining, 2);
    if (remaining % 3 == 0) vectors = 3;
    if (kManyRegisters && remaining % 4 == 0) vectors = 4;
    if (vectors == 4) linear_columns<6, 4>(layer, column, begin, end);
    if (vectors == 3) linear_columns<kManyRegisters ? 8 : 4, 3>(layer, column, begin, end);
    if (vectors == 2) linear_columns<kManyRegisters ? 8 : 6, 2>(layer, column, begin, end);
    if (vectors == 1) linear_columns<8, 1>(layer, column, begin, end);
    column += vectors * kLanes;
  }
}

/// The offsets of an input row, and of the gradient of an output row that reads it.
struct RowPair {
  std::ptrdiff_t input, gradient;
};

/// Adds the pairs' outer products to one tile's width of the weight gradient, which starts at `sums`.
template <int Rows, int Vectors>
void gradient_columns(const Linear& layer, const float* gradient, std::span<const RowPair> pairs, float* sums) {
  for (std::ptrdiff_t i = 0; i < layer.inputs; i += Rows) {
    std::array<const float*, Rows> channels{};
    for (int r = 0; r < Rows; ++r) channels[r] = layer.input + i + r;
    Tile<Rows, Vectors> tile;
    tile.fill(kZeros.data());
    for (const RowPair& pair : pairs) tile.add(channels, pair.input, gradient + pair.gradient);
    tile.store(Rows, layer.outputs, sums + i * layer.outputs, kNoLimit, sums + i * layer.outputs);
  }
}

/// Implements add_weight_gradient. For each batch of rows and each tap, it first lists the rows that have such a
/// neighbour.
void sum_weight_gradient(const Linear& layer, const float* gradient, std::int64_t rows, float* result) {
  HWY_ASSERT(layer.outputs % kChannelStep == 0 && layer.inputs % kChannelStep == 0);
  constexpr int kBatch = 128, kRows = kManyRegisters ? 8 : 4;
  std::array<RowPair, kBatch> batch{};
  for (std::int64_t begin = 0; begin < rows; begin += kBatch) {
    for (int tap = 0; tap < layer.taps(); ++tap) {
      std::size_t count = 0;
      for (std::int64_t row = begin; row < std::min(rows, begin + kBatch); ++row) {
        batch[count] = {.input = layer.source(row, tap) * layer.inputs, .gradient = row * layer.outputs};
        count += std::size_t(batch[count].input >= 0);
      }
      const std::span pairs(batch.data(), count);
      float* sums = result + std::ptrdiff_t{tap} * layer.inputs * layer.outputs;
      for (int column = 0; column < layer.outputs;) {
        const int remaining = (layer.outputs - column) / kLanes;
        const int vectors = remaining % 3 == 0 ? 3 : std::min(remaining, 2);
        if (vectors == 3) gradient_columns<kRows, 3>(layer, gradient + column, pairs, sums + column);
        if (vectors == 2) gradient_columns<kRows, 2>(layer, gradient + column, pairs, sums + column);
        if (vectors == 1) gradient_columns<kRows, 1>(layer, gradient + column, pairs, sums + column);
        column += vectors * kLanes;
      }
    }
  }
}

/// Calls a functor for each row. Its loops are inlined here, and so are compiled for this instruction set.
template <class Kernel>
HWY_FLATTEN void each_row(const Kernel& kernel, std::int64_t begin, std::int64_t end) {
  const Kernel local = kernel;
  for (std::int64_t row = begin; row < end; ++row) local(row);
}

void pool_rows(const PoolViews& kernel, std::int64_t begin, std::int64_t end) { each_row(kernel, begin, end); }
void pool_gradient_rows(const PoolViewsGradient& kernel, std::int64_t begin, std::int64_t end) {
  each_row(kernel, begin, end);
}
}  // namespace
}  // namespace vrecon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon {
namespace {

HWY_EXPORT(linear_rows);
HWY_EXPORT(sum_weight_gradient);
HWY_EXPORT(pool_rows);
HWY_EXPORT(pool_gradient_rows);

}  // namespace

void apply(const Linear& kernel, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(linear_rows)(kernel, begin, end);
}
void apply(const PoolViews& kernel, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(pool_rows)(kernel, begin, end);
}
void apply(const PoolViewsGradient& kernel, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(pool_gradient_rows)(kernel, begin, end);
}
void add_weight_gradient(const Linear& layer, const float* gradient, std::int64_t rows, float* weight_gradient) {
  HWY_DYNAMIC_DISPATCH(sum_weight_gradient)(layer, gradient, rows, weight_gradient);
}

}  // namespace vrecon
#endif
