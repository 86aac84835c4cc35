#pragma once

#include "segmentation/person_net_layers.hpp"
#include "train/torch_layers.hpp"

namespace vrecon {

class PersonNetModule : public Module {
 public:
  PersonNetModule(std::uint32_t seed, Device device);

  /// Takes features as views x rows x columns x kPersonFeatures. Returns the log-odds of a person as views x rows x
  /// columns, and the scores of the four turns as views x 4 x coarse rows x coarse columns. With `rough` it computes in
  /// bfloat16 where the processor can, which is twice as fast.
  std::pair<at::Tensor, at::Tensor> forward(const at::Tensor& features, bool rough) const;

 private:
  PersonNetLayers<Layer> layers_;
};

}  // namespace vrecon
