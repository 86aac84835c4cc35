#include "implicit/torch_layers.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/threshold_backward.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <fmt/ranges.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vrecon/core/parallel.hpp>

namespace vrecon {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;
using MaybeTensor = std::optional<at::Tensor>;

template <class T = float>
T* data(const at::Tensor& tensor) {
  TORCH_CHECK(!tensor.defined() || tensor.is_contiguous());
  return tensor.defined() ? tensor.data_ptr<T>() : nullptr;
}

MaybeTensor if_defined(const at::Tensor& tensor) { return tensor.defined() ? MaybeTensor(tensor) : std::nullopt; }

template <class Kernel>
void run(const Kernel& kernel, std::int64_t rows) {
  parallel_ranges(rows, 96, [&](std::int64_t begin, std::int64_t end) { apply(kernel, begin, end); });
}

at::Tensor run_linear(const at::Tensor& input, const at::Tensor& weights, Linear kernel) {
  at::Tensor output = at::empty({input.size(0), weights.size(1)});
  kernel.input = data(input);
  kernel.inputs = int(input.size(1));
  kernel.outputs = int(weights.size(1));
  kernel.weights = data(weights);
  kernel.output = data(output);
  TORCH_CHECK(weights.size(0) == input.size(1) * kernel.taps());
  run(kernel, input.size(0));
  return output;
}

struct LinearFunction : torch::autograd::Function<LinearFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weights,
                            const at::Tensor& bias, const MaybeTensor& addend, const MaybeTensor& neighbours,
                            bool relu) {
    const at::Tensor output = run_linear(input, weights,
                                         {.bias = data(bias),
                                          .neighbours = neighbours ? data<int>(*neighbours) : nullptr,
                                          .addend = addend ? data(*addend) : nullptr,
                                          .relu = relu});
    context->save_for_backward({input, weights, neighbours.value_or(at::Tensor()), relu ? output : at::Tensor()});
    context->saved_data["added"] = addend.has_value();
    return output;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor &input = saved[0], &weights = saved[1], &rectified = saved[3];
    const at::Tensor sums =
        (rectified.defined() ? at::threshold_backward(gradients[0], rectified, 0) : gradients[0]).contiguous();
    const Linear layer{.input = data(input),
                       .inputs = int(input.size(1)),
                       .outputs = int(weights.size(1)),
                       .neighbours = data<int>(saved[2])};
    variable_list result(6);
    if (input.requires_grad()) {
      // A cell is the opposite neighbour of each of its neighbours, so this is a convolution with the taps reversed.
      const at::Tensor reversed = weights.view({layer.taps(), layer.inputs, layer.outputs}).flip(0).transpose(1, 2);
      result[0] = run_linear(sums, reversed.contiguous().view({-1, layer.inputs}), {.neighbours = layer.neighbours});
    }
    result[1] = at::zeros_like(weights);
    add_weight_gradient(layer, data(sums), sums.size(0), data(result[1]));
    result[2] = sums.sum(0);
    if (context->saved_data["added"].toBool()) result[3] = sums;
    return result;
  }
};

struct PoolFunction : torch::autograd::Function<PoolFunction> {
  static PoolViews kernel(const at::Tensor& input, const at::Tensor& output) {
    return {data(input), int(input.size(0) / output.size(0)), int(output.size(1)), data(output)};
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, int views) {
    const at::Tensor output = at::empty({input.size(0) / views, input.size(1) / 2});
    run(kernel(input, output), output.size(0));
    context->save_for_backward({input, output});
    return output;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor gradient = gradients[0].contiguous(), result = at::empty_like(saved[0]);
    run(PoolViewsGradient{kernel(saved[0], saved[1]), data(gradient), data(result)}, gradient.size(0));
    return {result, {}};
  }
};

struct InterpolateFunction : torch::autograd::Function<InterpolateFunction> {
  struct Saved : torch::CustomClassHolder {
    Interpolate kernel;
    std::int64_t cells = 0;
  };

  static at::Tensor forward(AutogradContext* context, const at::Tensor& features, const CellSet* cells,
                            const Vec3* points_m, std::int64_t count) {
    const at::Tensor output = at::empty({count, features.size(1)});
    const auto saved = c10::make_intrusive<Saved>();
    saved->kernel = {data(features), int(features.size(1)), cells->lookup(), points_m, data(output)};
    saved->cells = features.size(0);
    run(saved->kernel, count);
    context->saved_data["kernel"] = at::IValue::make_capsule(saved);
    return output;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto saved = c10::static_intrusive_pointer_cast<Saved>(context->saved_data["kernel"].toCapsule());
    const at::Tensor gradient = gradients[0].contiguous(), result = at::zeros({saved->cells, saved->kernel.channels});
    add_feature_gradient(saved->kernel, data(gradient), gradient.size(0), data(result));
    return {result, {}, {}, {}};
  }
};

}  // namespace

void store(const Parameters& parameters, TensorFile& file) {
  for (const auto& [name, tensor] : parameters) {
    file.set<float>(name, {data(tensor), std::size_t(tensor.numel())}, tensor.sizes().vec());
  }
}

void restore(const Parameters& parameters, const TensorFile& file) {
  for (const auto& [name, tensor] : parameters) {
    if (file.shape(name) != tensor.sizes().vec()) {
      throw Error("{}: \"{}\" has the shape {}; expected {}", file.source(), name, file.shape(name),
                  tensor.sizes().vec());
    }
    const std::vector<float> values = file.get<float>(name);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      throw Error("{}: \"{}\" holds a value that is not a finite number", file.source(), name);
    }
    std::ranges::copy(values, data(tensor));
  }
}

std::vector<at::Tensor> Module::tensors() const {
  std::vector<at::Tensor> all;
  all.reserve(parameters_.size());
  for (const auto& [name, tensor] : parameters_) all.push_back(tensor);
  return all;
}

void Module::load(const TensorFile& tensors) const {
  tensors.expect_format(format_);
  restore(parameters_, tensors);
}

void Module::save(const Path& file) const {
  TensorFile tensors;
  tensors.metadata["format"] = format_;
  store(parameters_, tensors);
  tensors.write(file);
}

at::Tensor Module::add(const std::string& name, at::IntArrayRef shape, float limit, Random& random) {
  const at::Tensor tensor = at::zeros(shape);
  if (limit > 0) {
    for (float& value : std::span(data(tensor), tensor.numel())) value = random.uniform(-limit, limit);
  }
  return parameters_[name] = tensor.requires_grad_();
}

at::Tensor Module::add_vector(const std::string& name, int size, float limit, Random& random) {
  return add(name, {size}, limit, random);
}

Layer Module::add_layer(const std::string& name, const LayerShape& shape, Random& random) {
  const int rows = shape.taps * shape.inputs;
  return {add(name + ".weights", {rows, shape.outputs}, shape.gain * std::sqrt(6 / float(rows)), random),
          add_vector(name + ".bias", shape.outputs, 0, random)};
}

at::Tensor Layer::operator()(const at::Tensor& input, bool relu, const at::Tensor& addend,
                             const at::Tensor& neighbours) const {
  return LinearFunction::apply(input, weights, bias, if_defined(addend), if_defined(neighbours), relu);
}

Linear Layer::kernel(const float* input, bool relu, float* output, const float* addend) const {
  return {input, int(weights.size(0)), int(weights.size(1)), data(weights), data(bias), nullptr, addend, relu, output};
}

at::Tensor pool_views(const at::Tensor& input, int views) { return PoolFunction::apply(input, views); }

at::Tensor interpolate(const at::Tensor& features, const CellSet& cells, std::span<const Vec3> points_m) {
  return InterpolateFunction::apply(features, &cells, points_m.data(), std::ssize(points_m));
}

at::Tensor encode_points(const Observation& observation, std::span<const Vec3> points_m) {
  at::Tensor features = at::empty({std::ssize(points_m) * observation.view_count(), kPsdfFeatures});
  run(observation.encoder(points_m.data(), data(features)), std::ssize(points_m));
  return features;
}

}  // namespace vrecon
