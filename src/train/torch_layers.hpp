#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <vrecon/nn/tensor_file.hpp>

#include "core/random.hpp"
#include "implicit/architecture.hpp"
#include "train/torch_device.hpp"

/// The kernels of layers.hpp as differentiable libtorch operations.
namespace vrecon {

/// A network's trained tensors, by name.
using Parameters = std::map<std::string, at::Tensor>;

void store(const Parameters& parameters, TensorFile& file);

/// Overwrites the tensors' values. Throws if the file lacks one, or has it in another shape.
void restore(const Parameters& parameters, const TensorFile& file);

/// Copies, on the device that the values are on or that is named.
at::Tensor to_tensor(const Buffer<int>& values);
at::Tensor to_tensor(std::span<const float> values, Device device);

struct Layer {
  at::Tensor weights, bias;
  Device device = Device::kCpu;

  /// `neighbours` makes it a convolution. `addend` is added before the ReLU. Either may be left undefined.
  at::Tensor operator()(const at::Tensor& input, bool relu, const at::Tensor& addend = {},
                        const at::Tensor& neighbours = {}) const;
};

/// What every network has: parameters that can be saved and loaded.
class Module {
 public:
  const Parameters& parameters() const { return parameters_; }
  std::vector<at::Tensor> tensors() const;  ///< In the order of the parameters.
  void load(const TensorFile& tensors) const;
  void save(const Path& file) const;

  Device device() const { return device_; }

  /// As a Maker of architecture.hpp.
  Layer layer(const std::string& name, const LayerShape& shape);
  at::Tensor vector(const std::string& name, int size, float limit) { return add(name, {size}, limit); }

 protected:
  Module(std::string format, std::uint32_t seed, Device device)
      : format_(std::move(format)), random_(seed), device_(resolve(device)) {}

 private:
  at::Tensor add(const std::string& name, at::IntArrayRef shape, float limit);

  std::string format_;
  Random random_;
  Device device_;
  Parameters parameters_;
};

/// `input` has `views` rows for each row of the result.
at::Tensor pool_views(Device device, const at::Tensor& input, int views);

/// `cells` and `points_m` must outlive the backward pass.
at::Tensor interpolate(const at::Tensor& features, const CellSet& cells, const Buffer<Vec3>& points_m);

/// One row of PSDF features for each point and view.
at::Tensor encode_points(const Observation& observation, const Buffer<Vec3>& points_m);

}  // namespace vrecon
