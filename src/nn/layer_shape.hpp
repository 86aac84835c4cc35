#pragma once

#include <vrecon/nn/tensor_file.hpp>

/// A network lists its layers once, for inference and training alike. A `Maker` gives each layer its values: it has
/// layer(name, LayerShape), and vector(name, size, limit) for random first values from -limit to limit.
namespace vrecon {

struct LayerShape {
  int inputs = 0, outputs = 0;
  int taps = 1;
  float gain = 1;  ///< Of the first, random weights. 1 keeps the signal's size through a ReLU.
};

template <class Maker>
concept LayerMaker = requires(Maker& make) {
  make.layer("", LayerShape());
  make.vector("", 0, 0.0f);
};

/// Throws if the file lacks the array, has it in another shape, or has a value in it that is not finite.
std::vector<float> read_parameter(const TensorFile& file, const std::string& name,
                                  const std::vector<std::int64_t>& shape);

}  // namespace vrecon
