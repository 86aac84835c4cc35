#pragma once

#include "train/torch_layers.hpp"

namespace vrecon {

/// Muon (Jordan et al. 2024) for weight matrices, and Adam for biases and other vectors. A matrix W takes the step
///
///     W <- (1 - decay * rate) W  -  rate * sqrt(max(1, outputs / inputs)) * U V^T
///
/// where U S V^T is the singular value decomposition of its gradient with Nesterov momentum. So the step has the same
/// size in every direction.
class Optimizer {
 public:
  explicit Optimizer(Parameters parameters);

  /// Updates the parameters in place. `gradients` are in their order, and `number` counts the steps from 1.
  void step(const std::vector<at::Tensor>& gradients, float rate, int number);

  /// Returns the running means, which a checkpoint must hold beside the parameters.
  const Parameters& state() const { return state_; }

 private:
  Parameters parameters_, state_;
};

}  // namespace vrecon
