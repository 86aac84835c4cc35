#pragma once

#include "train/learner.hpp"

namespace vrecon::experiments {

/// An IF-Net, after Chibane et al. (2020). The measured points are voxelised, a 3-D CNN gives features at five scales,
/// and an MLP reads them at a point and, on the finer scales, at six places beside it.
class IfNet : public Learner {
 public:
  IfNet();

  Supervision supervision() const override { return {.occupancy = true}; }
  Query encode_scene(const Example& example, const FrameSet& frame) const override;

 private:
  std::vector<std::vector<Layer>> scales_;  ///< Each scale's convolutions, finest first.
  std::array<Layer, 3> decoder_;
  at::Tensor readout_;
};

}  // namespace vrecon::experiments
