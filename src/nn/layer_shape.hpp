#pragma once

#include <vrecon/nn/tensor_file.hpp>

/// A network lists its layers once, in a constructor that takes a LayerMaker. For inference the maker is a
/// WeightsLoader, which reads each layer from a file; for training it makes random parameters. So the two cannot come
/// to differ.
namespace vrecon {

/// The size of a dense or convolutional layer, whose weights are a matrix of (taps * inputs) x outputs.
struct LayerShape {
  int inputs = 0, outputs = 0;  ///< In channels.
  int taps = 1;                 ///< A convolution reads this many pixels or cells for each output.
  float gain = 1;               ///< Scales the initial random weights. 1 keeps the signal's size through a ReLU.
};

/// A LayerMaker has layer(name, LayerShape), and vector(name, size, limit) for a plain vector of parameters, which
/// training starts at random values from -limit to limit.
template <class Maker>
concept LayerMaker = requires(Maker& make) {
  make.layer("", LayerShape());
  make.vector("", 0, 0.0f);
};

/// Returns an array of a weights file. Throws if the file lacks it, has it in another shape, or has a value in it that
/// is not finite.
std::vector<float> read_parameter(const TensorFile& file, const std::string& name,
                                  const std::vector<std::int64_t>& shape);

}  // namespace vrecon
