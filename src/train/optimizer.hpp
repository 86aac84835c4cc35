#pragma once

#include "train/torch_layers.hpp"

namespace vrecon {

/// Muon (Jordan et al. 2024) for weight matrices: momentum, with every singular value of the step made the same.
/// Biases and other vectors take Adam's step.
class Optimizer {
 public:
  explicit Optimizer(Parameters parameters);

  /// `gradients` are in the order of the parameters. `number` counts from 1.
  void step(const std::vector<at::Tensor>& gradients, float rate, int number);

  /// What a checkpoint must hold beside the parameters.
  const Parameters& state() const { return state_; }

 private:
  Parameters parameters_, state_;
};

}  // namespace vrecon
