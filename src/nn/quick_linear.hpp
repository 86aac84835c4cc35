#pragma once

#include "nn/layers.hpp"

/// A trained Linear layer in 16-bit whole numbers, of which a processor multiplies twice as many as of floats. It is
/// right to about a thousandth of its largest output, and needs no calibration: each batch of inputs gets its own unit,
/// and each output's weights one with which no sum can overflow.
namespace vrecon {

struct QuickWeights {
  std::vector<std::int16_t> pairs;  ///< For each two inputs, for each output, its two weights.
  std::vector<float> units;         ///< Of each output's weights.

  QuickWeights() = default;
  QuickWeights(std::span<const float> weights, int outputs);
};

struct QuickInput {
  Buffer<std::int16_t> values;
  float unit = 0;

  explicit QuickInput(std::span<const float> input);
};

/// On a GPU it is its Linear.
struct QuickLinear : Linear {
  const QuickWeights* quick = nullptr;
  const QuickInput* whole_input = nullptr;  ///< A convolution needs it, since it reads rows from all over.
};
void apply(const QuickLinear& kernel, std::int64_t begin, std::int64_t end);

}  // namespace vrecon
