#pragma once

#include <optional>

#include "nn/layer_shape.hpp"
#include "nn/quantised_linear.hpp"

namespace vrecon {

/// A trained layer on a device, ready for inference.
struct Dense {
  LayerShape shape;
  Buffer<float> weights, bias;
  QuantisedWeights quantised_weights;  ///< For the CPU.

  /// Returns the kernel for output = input * weights + bias + addend, followed by a ReLU if that is asked for.
  QuantisedLinear kernel(const float* input, bool relu, float* output, const float* addend = nullptr) const {
    const Linear layer{.input = input,
                       .inputs = shape.inputs,
                       .outputs = shape.outputs,
                       .weights = weights.data(),
                       .bias = bias.data(),
                       .addend = addend,
                       .relu = relu,
                       .output = output};
    return {layer, &quantised_weights};
  }

  /// Runs the layer on all rows of `input`. With `neighbours` it is a convolution, as Linear describes.
  Buffer<float> operator()(const Buffer<float>& input, bool relu, const float* addend = nullptr,
                           const int* neighbours = nullptr) const {
    const std::int64_t rows = input.size() / shape.inputs;
    Buffer<float> output(input.device(), rows * shape.outputs);
    QuantisedLinear layer = kernel(input.data(), relu, output.data(), addend);
    layer.neighbours = neighbours;
    layer.neighbour_count = shape.taps;
    std::optional<QuantisedInput> quantised;
    if (neighbours != nullptr && input.device() != Device::kCuda) layer.quantised_input = &quantised.emplace(input);
    run(input.device(), rows, layer);
    return output;
  }
};

/// The LayerMaker that reads layers from a weights file, which must outlive it.
struct WeightsLoader {
  const TensorFile* file;
  Device device;

  /// Throws unless the file has this format and the device can be used.
  WeightsLoader(const TensorFile& weights, const char* format, Device to) : file(&weights), device(resolve(to)) {
    weights.expect_format(format);
  }

  Buffer<float> vector(const std::string& name, int size, float /*limit*/ = 0) const {
    return {device, read_parameter(*file, name, {size})};
  }

  /// Reads a layer, and pads its inputs and outputs with zeros up to a multiple of kChannelStep.
  Dense layer(const std::string& name, const LayerShape& stored) const {
    const auto padded = [](int channels) { return (channels + kChannelStep - 1) / kChannelStep * kChannelStep; };
    const LayerShape shape{.inputs = padded(stored.inputs), .outputs = padded(stored.outputs), .taps = stored.taps};
    const int rows = stored.taps * stored.inputs;
    const std::vector<float> given = read_parameter(*file, name + ".weights", {rows, stored.outputs});
    std::vector<float> weights(std::size_t{1} * shape.taps * shape.inputs * shape.outputs);
    for (std::ptrdiff_t row = 0; row < rows; ++row) {
      const std::ptrdiff_t tap = row / stored.inputs, input = row % stored.inputs;
      std::copy_n(&given[row * stored.outputs], stored.outputs, &weights[(tap * shape.inputs + input) * shape.outputs]);
    }
    std::vector<float> bias = read_parameter(*file, name + ".bias", {stored.outputs});
    bias.resize(shape.outputs);
    return {.shape = shape,
            .weights = {device, weights},
            .bias = {device, bias},
            .quantised_weights = {weights, shape.outputs}};
  }
};

/// Runs a chain of kernels over many rows, a batch at a time, by calling `work(first, count, scratch, run_rows)` for
/// each batch. `scratch` has `floats_per_row` for each of the batch's rows, and `run_rows(rows, kernel)` runs one
/// kernel.
template <class Work>
void in_batches(Device device, std::int64_t rows, int floats_per_row, const Work& work) {
  constexpr std::int64_t kCpuBatch = 24;         // So few rows stay in a core's cache from one kernel to the next.
  constexpr std::int64_t kBatchesPerRange = 32;  // They share one scratch buffer.
  constexpr std::int64_t kGpuBatch = 1 << 18;    // Raising it takes more memory and fewer launches.
  const auto run_range = [&](std::int64_t begin, std::int64_t end, std::int64_t batch, const auto& run_rows) {
    Buffer<float> scratch(device, std::min(batch, end - begin) * floats_per_row);
    for (; begin < end; begin += batch) work(begin, std::min(batch, end - begin), scratch.data(), run_rows);
  };
  if (device == Device::kCuda) {
    run_range(0, rows, kGpuBatch, [](std::int64_t count, const auto& kernel) { run(Device::kCuda, count, kernel); });
    return;
  }
  parallel_ranges(rows, kCpuBatch * kBatchesPerRange, [&](std::int64_t begin, std::int64_t end) {
    run_range(begin, end, kCpuBatch, [](std::int64_t count, const auto& kernel) { apply(kernel, 0, count); });
  });
}

}  // namespace vrecon
