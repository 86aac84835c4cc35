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

void store(const Parameters& parameters, TensorFile& file);

/// Overwrites the tensors' values. Throws if the file lacks one, or has it in another shape.
void restore(const Parameters& parameters, const TensorFile& file);

struct LayerShape {
  int inputs = 0, outputs = 0;
  int taps = 1;
  float gain = 1;  ///< Of the first, random weights. 1 keeps the signal's size through a ReLU.
};

struct Layer {
  at::Tensor weights, bias;

  /// `neighbours` makes it a convolution. `addend` is added before the ReLU. Either may be left undefined.
  at::Tensor operator()(const at::Tensor& input, bool relu, const at::Tensor& addend = {},
                        const at::Tensor& neighbours = {}) const;

  /// The same dense layer on plain memory.
  Linear kernel(const float* input, bool relu, float* output, const float* addend = nullptr) const;
};

/// What every network has: parameters that can be saved and loaded.
class Module {
 public:
  const Parameters& parameters() const { return parameters_; }
  std::vector<at::Tensor> tensors() const;  ///< In the order of the parameters.
  void load(const TensorFile& tensors) const;
  void save(const Path& file) const;

 protected:
  /// `format` marks the network's files. It changes whenever its inputs or shape do.
  explicit Module(std::string format) : format_(std::move(format)) {}

  Layer add_layer(const std::string& name, const LayerShape& shape, Random& random);

  /// Starts with random values from -limit to limit.
  at::Tensor add_vector(const std::string& name, int size, float limit, Random& random);

 private:
  at::Tensor add(const std::string& name, at::IntArrayRef shape, float limit, Random& random);

  std::string format_;
  Parameters parameters_;
};

/// `input` has `views` rows for each row of the result.
at::Tensor pool_views(const at::Tensor& input, int views);

/// `cells` and `points_m` must outlive the backward pass.
at::Tensor interpolate(const at::Tensor& features, const CellSet& cells, std::span<const Vec3> points_m);

/// One row of PSDF features for each point and view.
at::Tensor encode_points(const Observation& observation, std::span<const Vec3> points_m);

}  // namespace vrecon
