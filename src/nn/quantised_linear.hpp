#pragma once

#include "nn/layers.hpp"

/// Quantised inference: a trained Linear layer in 16-bit integers, of which a CPU multiplies twice as many at once as
/// of floats. A value is stored as round(value / scale). The result is right to about a thousandth of the largest
/// output. No calibration is needed, since each batch of inputs gets its own scale.
namespace vrecon {

/// Each output has a scale of its own, with which its 32-bit sum cannot overflow.
struct QuantisedWeights {
  /// Inputs are taken two at a time. For each such pair, and each output, its two weights lie side by side.
  std::vector<std::int16_t> pairs;
  std::vector<float> scales;

  QuantisedWeights() = default;
  QuantisedWeights(std::span<const float> weights, int outputs);
};

/// A layer's whole input, quantised with one scale.
struct QuantisedInput {
  Buffer<std::int16_t> values;
  float scale = 0;

  explicit QuantisedInput(std::span<const float> input);
};

/// A Linear layer that the CPU computes in integers. A GPU computes it in floats, as the plain layer.
struct QuantisedLinear : Linear {
  const QuantisedWeights* quantised_weights = nullptr;

  /// Needed by a convolution, since it reads rows from all over. Without it, each range of rows is quantised as it is
  /// used.
  const QuantisedInput* quantised_input = nullptr;
};
void apply(const QuantisedLinear& kernel, std::int64_t begin, std::int64_t end);

}  // namespace vrecon
