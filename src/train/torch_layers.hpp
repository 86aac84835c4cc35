#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <vrecon/nn/tensor_file.hpp>

#include "core/random.hpp"
#include "implicit/architecture.hpp"
#include "train/torch_device.hpp"

/// The inference kernels of nn/layers.hpp and implicit/cell_layers.hpp as differentiable libtorch operations, so that
/// training runs the same code as inference.
namespace vrecon {

using Parameters = std::map<std::string, at::Tensor>;

void store(const Parameters& parameters, TensorFile& file);

/// Overwrites the tensors' values. Throws if the file lacks one, or has it in another shape.
void restore(const Parameters& parameters, const TensorFile& file);

/// Copies a buffer into a flat tensor on the same device.
at::Tensor to_tensor(const Buffer<int>& values);

at::Tensor to_tensor(std::span<const float> values, Device device);

/// A linear layer or a sparse convolution, whose input and output have one row for each point or cell.
struct Layer {
  at::Tensor weights;  ///< A row for each tap and input, and a column for each output.
  at::Tensor bias;
  Device device = Device::kCpu;

  /// Applies the layer. `addend` is added before the ReLU. `neighbours` makes it a convolution: it lists the input rows
  /// of each output row's taps, with -1 where there is none. Either may be left undefined.
  at::Tensor operator()(const at::Tensor& input, bool relu, const at::Tensor& addend = {},
                        const at::Tensor& neighbours = {}) const;
};

/// The base of every network. It makes the parameters, and saves and loads them.
class Module {
 public:
  const Parameters& parameters() const { return parameters_; }

  /// Returns the parameters' tensors, in the order of their names.
  std::vector<at::Tensor> tensors() const;

  void load(const TensorFile& tensors) const;
  void save(const Path& file) const;

  Device device() const { return device_; }

  /// These two make a Module a LayerMaker. A layer's weights get He's uniform initialisation, times the shape's gain.
  /// A vector's values are uniform within `limit` of 0.
  Layer layer(const std::string& name, const LayerShape& shape);
  at::Tensor vector(const std::string& name, int size, float limit) { return add(name, {size}, limit); }

 protected:
  /// `format` is written into the file of weights, and checked when one is loaded.
  Module(std::string format, std::uint32_t seed, Device device)
      : format_(std::move(format)), random_(seed), device_(resolve(device)) {}

 private:
  /// Registers a new parameter whose values are uniform within `limit` of 0.
  at::Tensor add(const std::string& name, at::IntArrayRef shape, float limit);

  std::string format_;
  Random random_;
  Device device_;
  Parameters parameters_;
};

/// Pools features over the views, as PoolViews does. `input` has `views` rows for each row of the result.
at::Tensor pool_views(Device device, const at::Tensor& input, int views);

/// Interpolates the cells' features trilinearly at the points. `cells` and `points_m` must outlive the backward pass.
at::Tensor interpolate(const at::Tensor& features, const CellSet& cells, const Buffer<Vec3>& points_m);

/// Returns one row of PSDF features for each point and view.
at::Tensor encode_points(const Observation& observation, const Buffer<Vec3>& points_m);

}  // namespace vrecon
