#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <vrecon/core/random.hpp>
#include <vrecon/core/tensor_file.hpp>
#include <vrecon/implicit/layers.hpp>

/// The kernels of layers.hpp as differentiable libtorch operations.
namespace vrecon {

/// A network's trained tensors, by name.
using Parameters = std::map<std::string, at::Tensor>;

void store(const Parameters& parameters, TensorFile& file, const std::string& prefix = "");

/// Overwrites the tensors' values. Throws if the file lacks one, or has it in another shape.
void restore(const Parameters& parameters, const TensorFile& file, const std::string& prefix = "");

struct LayerShape {
  int inputs = 0, outputs = 0;
  int taps = 1;
  float gain = 1;  ///< Of the first, random weights. 1 keeps the signal's size through a ReLU.
};

struct Layer {
  at::Tensor weights, bias;

  Layer() = default;

  /// Starts from random weights, and enters them in `parameters`.
  Layer(const std::string& name, const LayerShape& shape, Parameters& parameters, Random& random);

  /// `neighbours` makes it a convolution. `addend` is added before the ReLU. Either may be left undefined.
  at::Tensor operator()(const at::Tensor& input, bool relu, const at::Tensor& addend = {},
                        const at::Tensor& neighbours = {}) const;

  /// The same dense layer on plain memory.
  Linear kernel(const float* input, bool relu, float* output, const float* addend = nullptr) const;
};

/// `input` has `views` rows for each row of the result.
at::Tensor pool_views(const at::Tensor& input, int views);

/// `cells` and `points_m` must outlive the backward pass.
at::Tensor interpolate(const at::Tensor& features, const CellSet& cells, std::span<const Vec3> points_m);

/// One row of PSDF features for each point and view.
at::Tensor encode_points(const Observation& observation, std::span<const Vec3> points_m);

}  // namespace vrecon
