#include "nn/quantised_linear.hpp"

#include <bit>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/quantised_linear.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vrecon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, kChannelStep> kTag;
constexpr hn::RebindToSigned<decltype(kTag)> kSumTag;
constexpr hn::Repartition<std::int16_t, decltype(kTag)> kPairTag;
constexpr std::ptrdiff_t kLanes = hn::MaxLanes(kTag);
constexpr int kMaxInputs = 1024;  // The length of the row of zeros that stands for a missing neighbour.
alignas(64) constexpr std::array<std::int16_t, kMaxInputs> kZeros{};

/// Scales values so that the greatest magnitude becomes `largest`, and rounds them. Returns the scale that undoes this.
/// `count` is a multiple of kChannelStep.
float quantise(const float* values, std::int64_t count, float largest, std::int16_t* quantised) {
  // The two halves are searched at once, so that neither maximum waits for the other. The scale is never 0.
  auto front = hn::Set(kTag, 1e-20f), back = front;
  const std::int64_t half = count / kLanes / 2 * kLanes;
  for (std::int64_t i = 0; i < count - half; i += kLanes) {
    front = hn::Max(front, hn::Abs(hn::LoadU(kTag, values + i)));
    back = hn::Max(back, hn::Abs(hn::LoadU(kTag, values + half + i)));
  }
  const float input_scale = hn::ReduceMax(kTag, hn::Max(front, back)) / largest;

  // Adding 1.5 times 2^23 to a small float leaves it, rounded, in the low bits of the sum.
  constexpr float kRounder = 0x1.8p23f;
  constexpr auto kRounderBits = std::bit_cast<std::int32_t>(kRounder);
  const auto convert = [&](std::int64_t i) HWY_ATTR {
    const auto sum = hn::MulAdd(hn::LoadU(kTag, values + i), hn::Set(kTag, 1 / input_scale), hn::Set(kTag, kRounder));
    return hn::BitCast(kSumTag, sum) - hn::Set(kSumTag, kRounderBits);
  };
  std::int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes)
    hn::StoreU(hn::OrderedDemote2To(kPairTag, convert(i), convert(i + kLanes)), kPairTag, quantised + i);
  constexpr hn::Rebind<std::int16_t, decltype(kTag)> kHalfTag;
  if (i < count) hn::StoreU(hn::DemoteTo(kHalfTag, convert(i)), kHalfTag, quantised + i);
  return input_scale;
}

/// A piece of the integer product, of Rows rows and Vectors * kLanes columns, that is small enough to stay in
/// registers.
template <int Rows, int Vectors>
struct Tile {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): as a template argument, a vector type would lose its alignment.
  hn::Vec<decltype(kSumTag)> sums[Rows][Vectors];

  HWY_INLINE void clear() {
    VRECON_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = hn::Zero(kSumTag);
  }

  /// Adds inputs i and i + 1 of each row, times their weights.
  HWY_INLINE void add(const std::array<const std::int16_t*, Rows>& rows, std::ptrdiff_t i,
                      const std::int16_t* weights) {
    VRECON_UNROLL
    for (int r = 0; r < Rows; ++r) {
      std::int32_t pair = 0;
      std::memcpy(&pair, rows[r] + i, sizeof pair);
      const auto factors = hn::BitCast(kPairTag, hn::Set(kSumTag, pair));
      VRECON_UNROLL
      for (int v = 0; v < Vectors; ++v)
        sums[r][v] += hn::WidenMulPairwiseAdd(kSumTag, factors, hn::LoadU(kPairTag, weights + 2 * kLanes * v));
    }
  }

  /// Turns the sums back into floats, finishes them as Linear does, and stores the rows before `end`.
  HWY_INLINE void store(const QuantisedLinear& layer, std::int64_t row, std::int64_t end, int column,
                        float input_scale) const {
    const auto lower_limit = hn::Set(kTag, layer.relu ? 0 : -INFINITY);
    const std::ptrdiff_t stride = layer.outputs;
    const float* addend = layer.addend;
    float* output = layer.output;
    VRECON_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const std::ptrdiff_t at = column + v * kLanes;
      const auto scale = hn::Set(kTag, input_scale) * hn::LoadU(kTag, &layer.quantised_weights->scales[at]);
      const auto bias = hn::LoadU(kTag, layer.bias + at);
      VRECON_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if (row + r >= end) continue;
        auto value = hn::MulAdd(hn::ConvertTo(kTag, sums[r][v]), scale, bias);
        if (addend != nullptr) value += hn::LoadU(kTag, addend + (row + r) * stride + at);
        hn::StoreU(hn::Max(value, lower_limit), kTag, output + (row + r) * stride + at);
      }
    }
  }
};

/// Computes a range of a layer's output rows, tile by tile. `quantised` points to row `first` of the input.
template <int Rows, int Vectors>
void multiply(const QuantisedLinear& layer, const std::int16_t* quantised, std::int64_t first, float input_scale,
              std::int64_t begin, std::int64_t end) {
  const std::ptrdiff_t inputs = layer.inputs, outputs = layer.outputs;
  for (std::int64_t row = begin; row < end; row += Rows) {
    // List the taps at which any of the tile's rows has a neighbour, with the input rows that they read.
    std::array<std::array<const std::int16_t*, Rows>, kMostTaps> rows;  // NOLINT(*-member-init): filled below.
    std::array<int, kMostTaps> taps;                                    // NOLINT(*-member-init)
    int used = 0;
    for (int tap = 0; tap < layer.taps(); ++tap) {
      std::int64_t all_missing = -1;  // Keeps its sign bit only if every source is -1.
      for (int r = 0; r < Rows; ++r) {
        const std::int64_t from = layer.source(std::min(row + r, end - 1), tap);
        rows[used][r] = from < 0 ? kZeros.data() : quantised + (from - first) * inputs;
        all_missing &= from;
      }
      taps[used] = tap;
      used += int(all_missing >= 0);
    }
    for (int column = 0; column < outputs; column += Vectors * kLanes) {
      Tile<Rows, Vectors> tile;
      tile.clear();
      for (int t = 0; t < used; ++t) {
        const std::int16_t* weights =
            layer.quantised_weights->pairs.data() + taps[t] * inputs * outputs + std::ptrdiff_t{2} * column;
        for (std::ptrdiff_t i = 0; i < inputs; i += 2, weights += 2 * outputs) tile.add(rows[t], i, weights);
      }
      tile.store(layer, row, end, column, input_scale);
    }
  }
}

/// Calls multiply() with a tile width that divides the layer's outputs.
void multiply_rows(const QuantisedLinear& layer, const std::int16_t* quantised, std::int64_t first, float input_scale,
                   std::int64_t begin, std::int64_t end) {
  HWY_ASSERT(layer.outputs % kChannelStep == 0 && layer.inputs % kChannelStep == 0 && layer.inputs <= kMaxInputs);
  constexpr int kRows = HWY_REGISTERS >= 32 ? 8 : 6;
  const std::ptrdiff_t vectors = layer.outputs / kLanes;
  if (vectors % 2 == 0) return multiply<kRows, 2>(layer, quantised, first, input_scale, begin, end);
  if (vectors % 3 == 0) return multiply<kRows, 3>(layer, quantised, first, input_scale, begin, end);
  multiply<kRows, 1>(layer, quantised, first, input_scale, begin, end);
}

}  // namespace
}  // namespace vrecon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon {
namespace {

HWY_EXPORT(quantise);
HWY_EXPORT(multiply_rows);

// Inputs use 13 of their 16 bits, which leaves more of the 32-bit sums to the weights.
constexpr float kMaxQuantisedInput = 4095;
constexpr float kMaxQuantisedWeight = 32000;

}  // namespace

QuantisedWeights::QuantisedWeights(std::span<const float> weights, int outputs) : pairs(weights.size()) {
  const std::ptrdiff_t inputs = std::ssize(weights) / outputs;
  const Eigen::Map<const Eigen::ArrayXXf> table(weights.data(), outputs, inputs);

  // An output's scale must let each weight fit in 16 bits, and its sum in 32 even if every input is at its largest.
  // Rounding may add up to 1 to each weight.
  const float max_weight_sum = 0x1p31f / (kMaxQuantisedInput + 1) - float(inputs);
  const auto for_sum = table.abs().rowwise().sum() / max_weight_sum;
  const auto for_weight = table.abs().rowwise().maxCoeff() / kMaxQuantisedWeight;
  const Eigen::ArrayXf larger = for_sum.max(for_weight).max(1e-20f);
  scales.assign(larger.begin(), larger.end());
  for (std::ptrdiff_t i = 0; i < inputs; ++i) {
    for (std::ptrdiff_t o = 0; o < outputs; ++o)
      pairs[(i - i % 2) * outputs + 2 * o + i % 2] = std::int16_t(round_int(table(o, i) / scales[o]));
  }
}

QuantisedInput::QuantisedInput(std::span<const float> input)
    : values(Device::kCpu, std::ssize(input)),
      scale(HWY_DYNAMIC_DISPATCH(quantise)(input.data(), values.size(), kMaxQuantisedInput, values.data())) {}

void apply(const QuantisedLinear& kernel, std::int64_t begin, std::int64_t end) {
  if (const QuantisedInput* input = kernel.quantised_input)
    return HWY_DYNAMIC_DISPATCH(multiply_rows)(kernel, input->values.data(), 0, input->scale, begin, end);
  thread_local std::vector<std::int16_t> quantised;
  const std::int64_t count = (end - begin) * kernel.inputs;
  quantised.resize(std::max(std::ssize(quantised), count));
  const float input_scale =
      HWY_DYNAMIC_DISPATCH(quantise)(kernel.input + begin * kernel.inputs, count, kMaxQuantisedInput, quantised.data());
  HWY_DYNAMIC_DISPATCH(multiply_rows)(kernel, quantised.data(), begin, input_scale, begin, end);
}

}  // namespace vrecon
#endif
