#include "train/optimizer.hpp"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <vrecon/core/parallel.hpp>

namespace vrecon {
namespace {

constexpr double kMuonMomentum = 0.93;
constexpr double kWeightDecay = 0.03;  // Only matrices decay.

constexpr double kAdamBeta1 = 0.9, kAdamBeta2 = 0.99, kAdamEpsilon = 1e-10;
constexpr double kAdamRateShare = 0.3;  // Vectors learn at this share of the matrices' rate.

/// Tells whether the CPU kernels of nn/layers.hpp can take a matrix. Any other is left to libtorch.
bool suits_own_kernels(const at::Tensor& matrix) { return matrix.is_cpu() && matrix.size(1) % kChannelStep == 0; }

at::Tensor multiply_matrices(const at::Tensor& left, const at::Tensor& right) {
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

at::Tensor gram_matrix(const at::Tensor& x) {
  if (!suits_own_kernels(x)) return x.t().mm(x);
  // A layer's weight gradient is its input, transposed, times its output's gradient. Here both are X.
  const int columns = int(x.size(1));
  at::Tensor gram = at::zeros({columns, columns}, x.options());
  add_weight_gradient({.input = x.data_ptr<float>(), .inputs = columns, .outputs = columns}, x.data_ptr<float>(),
                      x.size(0), gram.data_ptr<float>());
  return gram;
}

/// Returns the matrix that has the singular vectors of `tall`, and singular values near 1. `tall` must have at least as
/// many rows as columns.
///
/// Muon's Newton-Schulz iteration is X <- X P, with P = a I + b G + c G^2 and G = X^T X. Since G then becomes P G P,
/// the iteration runs on the small matrix G alone, and X is multiplied only once, by the product of all P.
at::Tensor orthogonalise(const at::Tensor& tall) {
  constexpr int kIterations = 5;
  constexpr double kA = 3.4445, kB = -4.775, kC = 2.0315;
  constexpr double kRidge = 1e-6;  // Keeps G positive definite in spite of rounding.

  const at::Tensor scaled = tall.div(tall.norm().add(1e-20));
  at::Tensor gram = gram_matrix(scaled);
  gram.diagonal().add_(kRidge);
  at::Tensor product = at::zeros({tall.size(1), tall.size(1)}, tall.options()).fill_diagonal_(1);
  for (int i = 0; i < kIterations; ++i) {
    const at::Tensor polynomial = multiply_matrices(gram, gram).mul_(kC).add_(gram, kB);
    polynomial.diagonal().add_(kA);
    product = multiply_matrices(product, polynomial);
    gram = multiply_matrices(multiply_matrices(polynomial, gram), polynomial);
  }
  return multiply_matrices(scaled, product);
}

/// `mean` and `power` are the running means of the gradient and of its square. Only `power` has its bias corrected.
void adam_step(const at::Tensor& vector, const at::Tensor& gradient, const at::Tensor& mean, const at::Tensor& power,
               float rate, int number) {
  mean.lerp_(gradient, 1 - kAdamBeta1);
  power.lerp_(gradient.square(), 1 - kAdamBeta2);
  const at::Tensor root_mean_square = power.div(1 - std::pow(kAdamBeta2, number)).sqrt_().add_(kAdamEpsilon);
  vector.addcdiv_(mean, root_mean_square, -kAdamRateShare * rate);
}

/// `matrix` is inputs x outputs, and `mean` is the running mean of its gradient.
void muon_step(const at::Tensor& matrix, const at::Tensor& gradient, const at::Tensor& mean, float rate) {
  mean.lerp_(gradient, 1 - kMuonMomentum);
  const at::Tensor nesterov = gradient.lerp(mean, kMuonMomentum);
  const double aspect = double(matrix.size(1)) / double(matrix.size(0));
  const at::Tensor direction = aspect > 1 ? orthogonalise(nesterov.t().contiguous()).t() : orthogonalise(nesterov);
  matrix.mul_(1 - kWeightDecay * rate).add_(direction, -rate * std::sqrt(std::max(aspect, 1.0)));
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
    const at::Tensor gradient = gradients[i].contiguous();
    if (tensor.dim() == 1) {
      adam_step(tensor, gradient, state_.at(name + ".mean"), state_.at(name + ".power"), rate, number);
    } else {
      muon_step(tensor, gradient, state_.at(name + ".mean"), rate);
    }
  });
}

}  // namespace vrecon
