#include "train/torch_layers.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/threshold_backward.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include <ranges>

namespace vrecon {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;
using MaybeTensor = std::optional<at::Tensor>;

/// Returns a contiguous tensor's memory, or null if the tensor is undefined.
template <class T = float>
T* data(const at::Tensor& tensor) {
  TORCH_CHECK(!tensor.defined() || tensor.is_contiguous());
  return tensor.defined() ? tensor.data_ptr<T>() : nullptr;
}

/// Autograd takes an absent argument as an empty optional, and not as an undefined tensor.
MaybeTensor if_defined(const at::Tensor& tensor) { return tensor.defined() ? MaybeTensor(tensor) : std::nullopt; }

/// Runs a Linear kernel, of which the caller has set only the optional fields.
at::Tensor run_linear(Device device, const at::Tensor& input, const at::Tensor& weights, Linear kernel) {
  at::Tensor output = at::empty({input.size(0), weights.size(1)}, input.options());
  kernel.input = data(input);
  kernel.inputs = int(input.size(1));
  kernel.outputs = int(weights.size(1));
  kernel.weights = data(weights);
  kernel.output = data(output);
  TORCH_CHECK(weights.size(0) == input.size(1) * kernel.taps());
  run(device, input.size(0), kernel);
  return output;
}

/// Returns the device that a forward pass noted for its backward pass.
Device device_of(AutogradContext* context) { return Device(context->saved_data["device"].toInt()); }

/// Returns the gradient of a layer's weights, given that of its sums before the ReLU. It is a sum over all rows, which
/// a GPU leaves to libtorch's matrix product.
at::Tensor weight_gradient(Device device, const at::Tensor& input, const at::Tensor& neighbours,
                           const at::Tensor& sum_gradient) {
  if (device == Device::kCuda) {
    if (!neighbours.defined()) return input.t().mm(sum_gradient);
    // A row of zeros goes first, for the missing neighbours, whose index is -1.
    const at::Tensor padded = at::constant_pad_nd(input, {0, 0, 1, 0});
    return padded.index_select(0, neighbours.flatten() + 1).view({input.size(0), -1}).t().mm(sum_gradient);
  }
  const Linear layer{.input = data(input),
                     .inputs = int(input.size(1)),
                     .outputs = int(sum_gradient.size(1)),
                     .neighbours = data<int>(neighbours)};
  at::Tensor gradient = at::zeros({std::int64_t{layer.taps()} * layer.inputs, layer.outputs});
  add_weight_gradient(layer, data(sum_gradient), sum_gradient.size(0), data(gradient));
  return gradient;
}

struct LinearFunction : torch::autograd::Function<LinearFunction> {
  /// The backward pass returns one gradient for each of the forward pass's arguments, in this order.
  enum Argument : std::uint8_t { kInput, kWeights, kBias, kAddend, kNeighbourRows, kRelu, kDevice, kArgumentCount };

  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weights,
                            const at::Tensor& bias, const MaybeTensor& addend, const MaybeTensor& neighbours, bool relu,
                            Device device) {
    context->saved_data["device"] = int(device);
    const at::Tensor output = run_linear(device, input, weights,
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
    const at::Tensor &input = saved[0], &weights = saved[1], &neighbours = saved[2], &rectified = saved[3];
    const at::Tensor sum_gradient =
        (rectified.defined() ? at::threshold_backward(gradients[0], rectified, 0) : gradients[0]).contiguous();
    variable_list result(kArgumentCount);
    if (input.requires_grad()) {
      // A cell is the opposite neighbour of each of its neighbours, so this is a convolution with the taps reversed.
      const at::Tensor reversed = weights.view({-1, input.size(1), weights.size(1)}).flip(0).transpose(1, 2);
      result[kInput] = run_linear(device_of(context), sum_gradient, reversed.contiguous().view({-1, input.size(1)}),
                                  {.neighbours = data<int>(neighbours)});
    }
    result[kWeights] = weight_gradient(device_of(context), input, neighbours, sum_gradient);
    result[kBias] = sum_gradient.sum(0);
    if (context->saved_data["added"].toBool()) result[kAddend] = sum_gradient;
    return result;
  }
};

struct PoolFunction : torch::autograd::Function<PoolFunction> {
  static PoolViews kernel(const at::Tensor& input, const at::Tensor& output) {
    return {.input = data(input),
            .views = int(input.size(0) / output.size(0)),
            .channels = int(output.size(1)),
            .output = data(output)};
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, int views, Device device) {
    // Half of the input's channels are the scores that weigh the other half.
    const at::Tensor output = at::empty({input.size(0) / views, input.size(1) / 2}, input.options());
    run(device, output.size(0), kernel(input, output));
    context->saved_data["device"] = int(device);
    context->save_for_backward({input, output});
    return output;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor gradient = gradients[0].contiguous(), result = at::empty_like(saved[0]);
    run(device_of(context), gradient.size(0),
        PoolViewsGradient{kernel(saved[0], saved[1]), data(gradient), data(result)});
    return {result, {}, {}};
  }
};

struct InterpolateFunction : torch::autograd::Function<InterpolateFunction> {
  /// Autograd can keep only tensors and capsules for the backward pass, so the kernel is wrapped as a capsule.
  struct Saved : torch::CustomClassHolder {
    Interpolate kernel;
    std::int64_t cells = 0;
  };

  static at::Tensor forward(AutogradContext* context, const at::Tensor& features, const CellSet* cells,
                            const Vec3* points_m, std::int64_t count) {
    const at::Tensor output = at::empty({count, features.size(1)}, features.options());
    const auto saved = c10::make_intrusive<Saved>();
    saved->kernel = {.features = data(features),
                     .channels = int(features.size(1)),
                     .lookup = cells->lookup(),
                     .points_m = points_m,
                     .output = data(output)};
    saved->cells = features.size(0);
    run(cells->device(), count, saved->kernel);
    context->saved_data["device"] = int(cells->device());
    context->saved_data["kernel"] = at::IValue::make_capsule(saved);
    return output;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto saved = c10::static_intrusive_pointer_cast<Saved>(context->saved_data["kernel"].toCapsule());
    const Interpolate& kernel = saved->kernel;
    const at::Tensor gradient = gradients[0].contiguous();
    const at::Tensor result = at::zeros({saved->cells, kernel.channels}, gradient.options());
    const std::int64_t rows = gradient.size(0);
    if (device_of(context) == Device::kCuda) {
      // A GPU lists each point's eight cells and their weights, and leaves the scattered sum to libtorch.
      const at::Tensor cells = at::empty({8 * rows}, gradient.options().dtype(at::kInt));
      const at::Tensor weights = at::empty({rows, 8, 1}, gradient.options());
      run(Device::kCuda, rows, ListCorners{kernel.lookup, kernel.points_m, data<int>(cells), data(weights)});
      result.index_add_(0, cells, (weights * gradient.unsqueeze(1)).view({8 * rows, -1}));
    } else {
      add_feature_gradient(kernel, data(gradient), rows, data(result));
    }
    return {result, {}, {}, {}};
  }
};

}  // namespace

at::Tensor to_tensor(const Buffer<int>& values) {
  at::Tensor tensor = at::empty({values.size()}, at::dtype(at::kInt).device(torch_device(values.device())));
  copy(values.device(), data<int>(tensor), values.device(), values.data(), values.size() * sizeof(int));
  return tensor;
}

at::Tensor to_tensor(std::span<const float> values, Device device) {
  at::Tensor tensor = at::empty({std::ssize(values)}, torch_device(device));
  copy(device, data(tensor), Device::kCpu, values.data(), values.size_bytes());
  return tensor;
}

void store(const Parameters& parameters, TensorFile& file) {
  for (const auto& [name, tensor] : parameters) {
    const at::Tensor values = tensor.detach().cpu();
    file.set<float>(name, {data(values), std::size_t(values.numel())}, values.sizes().vec());
  }
}

void restore(const Parameters& parameters, const TensorFile& file) {
  const at::NoGradGuard no_gradients;
  for (const auto& [name, tensor] : parameters)
    tensor.copy_(to_tensor(read_parameter(file, name, tensor.sizes().vec()), Device::kCpu).view(tensor.sizes()));
}

std::vector<at::Tensor> Module::tensors() const {
  const auto all = std::views::values(parameters_);
  return {all.begin(), all.end()};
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

at::Tensor Module::add(const std::string& name, at::IntArrayRef shape, float limit) {
  const at::Tensor tensor = at::zeros(shape);
  if (limit > 0) {
    for (float& value : std::span(data(tensor), tensor.numel())) value = random_.uniform(-limit, limit);
  }
  parameters_[name] = tensor.to(torch_device(device_)).requires_grad_();
  return parameters_[name];
}

Layer Module::layer(const std::string& name, const LayerShape& shape) {
  const int rows = shape.taps * shape.inputs;
  const float limit = shape.gain * std::sqrt(6 / float(rows));
  return {.weights = add(name + ".weights", {rows, shape.outputs}, limit),
          .bias = vector(name + ".bias", shape.outputs, 0),
          .device = device_};
}

at::Tensor Layer::operator()(const at::Tensor& input, bool relu, const at::Tensor& addend,
                             const at::Tensor& neighbours) const {
  return LinearFunction::apply(input, weights, bias, if_defined(addend), if_defined(neighbours), relu, device);
}

at::Tensor pool_views(Device device, const at::Tensor& input, int views) {
  return PoolFunction::apply(input, views, device);
}

at::Tensor interpolate(const at::Tensor& features, const CellSet& cells, const Buffer<Vec3>& points_m) {
  return InterpolateFunction::apply(features, &cells, points_m.data(), points_m.size());
}

at::Tensor encode_points(const Observation& observation, const Buffer<Vec3>& points_m) {
  at::Tensor features =
      at::empty({points_m.size() * observation.view_count(), kPsdfFeatures}, torch_device(observation.device()));
  run(observation.device(), points_m.size(), observation.encoder(points_m.data(), data(features)));
  return features;
}

}  // namespace vrecon
