#include "train/optimizer.hpp"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <vrecon/core/parallel.hpp>

namespace vrecon {
namespace {

constexpr double kMomentum = 0.93, kVectorMomentum = 0.9, kVectorMemory = 0.99;
constexpr double kVectorRate = 0.3;  // Times the matrices' rate.
constexpr double kDecay = 0.03;

bool suits_own_kernels(const at::Tensor& matrix) { return matrix.is_cpu() && matrix.size(1) % kChannelStep == 0; }

at::Tensor multiply(const at::Tensor& left, const at::Tensor& right) {
  if (!suits_own_kernels(right)) return left.mm(right);
  at::Tensor product = at::empty({left.size(0), right.size(1)});
  apply(Linear{.input = left.data_ptr<float>(),
               .inputs = int(left.size(1)),
               .outputs = int(right.size(1)),
               .weights = right.data_ptr<float>(),
               .output = product.data_ptr<float>()},
        0, left.size(0));
  return product;
}

/// The matrix with the singular vectors of `tall`, and singular values near 1. Muon's Newton-Schulz steps are taken on
/// its small Gram matrix.
at::Tensor orthogonalise(const at::Tensor& tall) {
  const at::Tensor scaled = tall.div(tall.norm().add(1e-20));
  const int columns = int(tall.size(1));
  at::Tensor gram = at::zeros({columns, columns}, tall.options()), factor = gram.clone().fill_diagonal_(1);
  if (suits_own_kernels(tall)) {
    add_weight_gradient({.input = scaled.data_ptr<float>(), .inputs = columns, .outputs = columns},
                        scaled.data_ptr<float>(), tall.size(0), gram.data_ptr<float>());
  } else {
    gram = scaled.t().mm(scaled);
  }
  gram.diagonal().add_(1e-6);
  for (int i = 0; i < 5; ++i) {
    const at::Tensor polynomial = multiply(gram, gram).mul_(2.0315).add_(gram, -4.775);
    polynomial.diagonal().add_(3.4445);
    factor = multiply(factor, polynomial);
    gram = multiply(multiply(polynomial, gram), polynomial);
  }
  return multiply(scaled, factor);
}

}  // namespace

Optimizer::Optimizer(Parameters parameters) : parameters_(std::move(parameters)) {
  for (const auto& [name, tensor] : parameters_) {
    state_[name + ".mean"] = at::zeros_like(tensor);
    if (tensor.dim() == 1) state_[name + ".power"] = at::zeros_like(tensor);
  }
}

void Optimizer::step(const std::vector<at::Tensor>& gradients, float rate, int number) {
  parallel_for(std::ssize(gradients), [&](std::int64_t i) {
    const at::NoGradGuard no_gradients;
    const auto& [name, tensor] = *std::next(parameters_.begin(), i);
    const at::Tensor gradient = gradients[i].contiguous(), &mean = state_.at(name + ".mean");
    if (tensor.dim() == 1) {
      const at::Tensor& power = state_.at(name + ".power").lerp_(gradient.square(), 1 - kVectorMemory);
      const at::Tensor size = power.div(1 - std::pow(kVectorMemory, number)).sqrt_().add_(1e-10);
      tensor.addcdiv_(mean.lerp_(gradient, 1 - kVectorMomentum), size, -kVectorRate * rate);
      return;
    }
    const at::Tensor ahead = gradient.lerp(mean.lerp_(gradient, 1 - kMomentum), kMomentum);
    const double widening = double(tensor.size(1)) / double(tensor.size(0));
    const at::Tensor direction = widening > 1 ? orthogonalise(ahead.t().contiguous()).t() : orthogonalise(ahead);
    tensor.mul_(1 - kDecay * rate).add_(direction, -rate * std::sqrt(std::max(widening, 1.0)));
  });
}

}  // namespace vrecon
