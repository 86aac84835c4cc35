#pragma once

#include <optional>

#include "nn/layer_shape.hpp"
#include "nn/quick_linear.hpp"

namespace vrecon {

/// A trained layer on a device.
struct Dense {
  LayerShape shape;
  Buffer<float> weights, bias;
  QuickWeights quick;

  QuickLinear kernel(const float* input, bool relu, float* output, const float* addend = nullptr) const {
    return {{input, shape.inputs, shape.outputs, weights.data(), bias.data(), nullptr, addend, relu, output}, &quick};
  }

  /// On all rows of `input`.
  Buffer<float> operator()(const Buffer<float>& input, bool relu, const float* addend = nullptr,
                           const int* neighbours = nullptr) const {
    const std::int64_t rows = input.size() / shape.inputs;
    Buffer<float> output(input.device(), rows * shape.outputs);
    QuickLinear layer = kernel(input.data(), relu, output.data(), addend);
    layer.neighbours = neighbours;
    layer.neighbour_count = shape.taps;
    std::optional<QuickInput> whole;
    if (neighbours != nullptr && input.device() != Device::kCuda) layer.whole_input = &whole.emplace(input);
    run(input.device(), rows, layer);
    return output;
  }
};

/// The Maker that reads a weights file.
struct Loader {
  const TensorFile* file;
  Device device;

  Loader(const TensorFile& weights, const char* format, Device to) : file(&weights), device(resolve(to)) {
    weights.expect_format(format);
  }

  Buffer<float> vector(const std::string& name, int size, float /*limit*/ = 0) const {
    return {device, read_parameter(*file, name, {size})};
  }

  /// Inputs and outputs of zeros are added up to the next kChannelStep.
  Dense layer(const std::string& name, const LayerShape& stored) const {
    const auto whole = [](int channels) { return (channels + kChannelStep - 1) / kChannelStep * kChannelStep; };
    const LayerShape shape{whole(stored.inputs), whole(stored.outputs), stored.taps};
    const int rows = stored.taps * stored.inputs;
    const std::vector<float> given = read_parameter(*file, name + ".weights", {rows, stored.outputs});
    std::vector<float> weights(std::size_t{1} * shape.taps * shape.inputs * shape.outputs);
    for (std::ptrdiff_t row = 0; row < rows; ++row) {
      std::copy_n(&given[row * stored.outputs], stored.outputs,
                  &weights[(row / stored.inputs * shape.inputs + row % stored.inputs) * shape.outputs]);
    }
    std::vector<float> bias = read_parameter(*file, name + ".bias", {stored.outputs});
    bias.resize(shape.outputs);
    return {shape, {device, weights}, {device, bias}, {weights, shape.outputs}};
  }
};

/// Calls `work(first, count, memory, step)` on batches of rows. `memory` has `floats` for each row, and `step(rows,
/// kernel)` runs a kernel. The CPU takes a few rows at a time on each core, so that they stay in its cache.
template <class Work>
void in_batches(Device device, std::int64_t rows, int floats, const Work& work) {
  constexpr std::int64_t kCpuBatch = 24, kCpuBatches = 32, kGpuBatch = 1 << 18;
  const auto take = [&](std::int64_t begin, std::int64_t end, std::int64_t batch, const auto& step) {
    Buffer<float> memory(device, std::min(batch, end - begin) * floats);
    for (; begin < end; begin += batch) work(begin, std::min(batch, end - begin), memory.data(), step);
  };
  if (device == Device::kCuda)
    return take(0, rows, kGpuBatch, [](std::int64_t count, const auto& kernel) { run(Device::kCuda, count, kernel); });
  parallel_ranges(rows, kCpuBatch * kCpuBatches, [&](std::int64_t begin, std::int64_t end) {
    take(begin, end, kCpuBatch, [](std::int64_t count, const auto& kernel) { apply(kernel, 0, count); });
  });
}

}  // namespace vrecon
