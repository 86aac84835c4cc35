#include "nn/quick_linear.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/quick_linear.cpp"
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
constexpr int kMostInputs = 1024;
alignas(64) constexpr std::array<std::int16_t, kMostInputs> kZeros{};

/// `count` is a multiple of kChannelStep. Returns the unit.
float to_whole(const float* values, std::int64_t count, float most, std::int16_t* whole) {
  auto even = hn::Set(kTag, 1e-20f), odd = even;
  for (std::int64_t i = 0, half = count / kLanes / 2 * kLanes; i < count - half; i += kLanes) {
    even = hn::Max(even, hn::Abs(hn::LoadU(kTag, values + i)));
    odd = hn::Max(odd, hn::Abs(hn::LoadU(kTag, values + half + i)));
  }
  const float unit = hn::ReduceMax(kTag, hn::Max(even, odd)) / most;
  const auto convert = [&](std::int64_t i) HWY_ATTR {
    // Adding 1.5 times 2^23 leaves the rounded number in the low bits.
    return hn::BitCast(kSumTag,
                       hn::MulAdd(hn::LoadU(kTag, values + i), hn::Set(kTag, 1 / unit), hn::Set(kTag, 12582912.0f))) -
           hn::Set(kSumTag, 0x4B400000);
  };
  std::int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes)
    hn::StoreU(hn::OrderedDemote2To(kPairTag, convert(i), convert(i + kLanes)), kPairTag, whole + i);
  constexpr hn::Rebind<std::int16_t, decltype(kTag)> kHalfTag;
  if (i < count) hn::StoreU(hn::DemoteTo(kHalfTag, convert(i)), kHalfTag, whole + i);
  return unit;
}

/// A Rows x Vectors piece of the product, small enough to stay in registers.
template <int Rows, int Vectors>
struct Tile {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): as a template argument, a vector type would lose its alignment.
  hn::Vec<decltype(kSumTag)> sums[Rows][Vectors];

  HWY_INLINE void clear() {
    VRECON_UNROLL
    for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = hn::Zero(kSumTag);
  }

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

  HWY_INLINE void store(const QuickLinear& layer, std::int64_t row, std::int64_t end, int column, float unit) const {
    const auto least = hn::Set(kTag, layer.relu ? 0 : -INFINITY);
    const std::ptrdiff_t stride = layer.outputs;
    const float* addend = layer.addend;
    float* output = layer.output;
    VRECON_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const std::ptrdiff_t at = column + v * kLanes;
      const auto scale = hn::Set(kTag, unit) * hn::LoadU(kTag, &layer.quick->units[at]),
                 bias = hn::LoadU(kTag, layer.bias + at);
      VRECON_UNROLL
      for (int r = 0; r < Rows; ++r) {
        if (row + r >= end) continue;
        auto value = hn::MulAdd(hn::ConvertTo(kTag, sums[r][v]), scale, bias);
        if (addend != nullptr) value += hn::LoadU(kTag, addend + (row + r) * stride + at);
        hn::StoreU(hn::Max(value, least), kTag, output + (row + r) * stride + at);
      }
    }
  }
};

/// Row `first` of the input is at `whole`.
template <int Rows, int Vectors>
void multiply(const QuickLinear& layer, const std::int16_t* whole, std::int64_t first, float unit, std::int64_t begin,
              std::int64_t end) {
  const std::ptrdiff_t inputs = layer.inputs, outputs = layer.outputs;
  for (std::int64_t row = begin; row < end; row += Rows) {
    std::array<std::array<const std::int16_t*, Rows>, kMostTaps> rows;  // NOLINT(*-member-init): filled below.
    std::array<int, kMostTaps> taps;                                    // NOLINT(*-member-init)
    int used = 0;
    for (int tap = 0; tap < layer.taps(); ++tap) {
      std::int64_t all_missing = -1;
      for (int r = 0; r < Rows; ++r) {
        const std::int64_t from = layer.source(std::min(row + r, end - 1), tap);
        rows[used][r] = from < 0 ? kZeros.data() : whole + (from - first) * inputs;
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
            layer.quick->pairs.data() + taps[t] * inputs * outputs + std::ptrdiff_t{2} * column;
        for (std::ptrdiff_t i = 0; i < inputs; i += 2, weights += 2 * outputs) tile.add(rows[t], i, weights);
      }
      tile.store(layer, row, end, column, unit);
    }
  }
}

void multiply_rows(const QuickLinear& layer, const std::int16_t* whole, std::int64_t first, float unit,
                   std::int64_t begin, std::int64_t end) {
  HWY_ASSERT(layer.outputs % kChannelStep == 0 && layer.inputs % kChannelStep == 0 && layer.inputs <= kMostInputs);
  constexpr int kRows = HWY_REGISTERS >= 32 ? 8 : 6;
  const std::ptrdiff_t vectors = layer.outputs / kLanes;
  if (vectors % 2 == 0) return multiply<kRows, 2>(layer, whole, first, unit, begin, end);
  if (vectors % 3 == 0) return multiply<kRows, 3>(layer, whole, first, unit, begin, end);
  multiply<kRows, 1>(layer, whole, first, unit, begin, end);
}

}  // namespace
}  // namespace vrecon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon {
namespace {

HWY_EXPORT(to_whole);
HWY_EXPORT(multiply_rows);

constexpr float kMostInput = 4095;

}  // namespace

QuickWeights::QuickWeights(std::span<const float> weights, int outputs) : pairs(weights.size()) {
  const std::ptrdiff_t inputs = std::ssize(weights) / outputs;
  const Eigen::Map<const Eigen::ArrayXXf> table(weights.data(), outputs, inputs);
  const float most_sum = 0x1p31f / (kMostInput + 1) - float(inputs);  // Less what rounding may add.
  const Eigen::ArrayXf found =
      (table.abs().rowwise().sum() / most_sum).max(table.abs().rowwise().maxCoeff() / 32000).max(1e-20f);
  units.assign(found.begin(), found.end());
  for (std::ptrdiff_t i = 0; i < inputs; ++i) {
    for (std::ptrdiff_t o = 0; o < outputs; ++o)
      pairs[(i - i % 2) * outputs + 2 * o + i % 2] = std::int16_t(round_int(table(o, i) / units[o]));
  }
}

QuickInput::QuickInput(std::span<const float> input)
    : values(Device::kCpu, std::ssize(input)),
      unit(HWY_DYNAMIC_DISPATCH(to_whole)(input.data(), values.size(), kMostInput, values.data())) {}

void apply(const QuickLinear& kernel, std::int64_t begin, std::int64_t end) {
  if (const QuickInput* input = kernel.whole_input)
    return HWY_DYNAMIC_DISPATCH(multiply_rows)(kernel, input->values.data(), 0, input->unit, begin, end);
  thread_local std::vector<std::int16_t> whole;
  const std::int64_t count = (end - begin) * kernel.inputs;
  whole.resize(std::max(std::ssize(whole), count));
  const float unit =
      HWY_DYNAMIC_DISPATCH(to_whole)(kernel.input + begin * kernel.inputs, count, kMostInput, whole.data());
  HWY_DYNAMIC_DISPATCH(multiply_rows)(kernel, whole.data(), begin, unit, begin, end);
}

}  // namespace vrecon
#endif
