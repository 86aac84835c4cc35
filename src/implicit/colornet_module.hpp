#pragma once

#include <vrecon/implicit/colornet.hpp>

#include "implicit/torch_layers.hpp"

namespace vrecon {

/// The definition of ColorNet, for training and inference alike (docs/method.md).
class ColorNetModule : public Module {
 public:
  explicit ColorNetModule(std::uint32_t seed = 0);

  /// What to add to each vertex's plain blend, in kColorUnit. `features` has `photos` rows for each vertex.
  at::Tensor corrections(const at::Tensor& features, int photos) const;

  /// The same without gradients, on the calling thread, for a few vertices.
  void correct(const float* features, int photos, std::span<Vec3> corrections) const;
  static constexpr std::int64_t kMostVertices = 48;

 private:
  Layer view_, attend_, context_;
  at::Tensor sharp_score_, soft_score_, fill_;
};

}  // namespace vrecon
