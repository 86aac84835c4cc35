#pragma once

#include "train/learner.hpp"

/// The networks in libtorch's terms, for training. The tests hold them equal to GeoNet and ColorNet.
namespace vrecon {

class GeoNetModule : public Learner {
 public:
  explicit GeoNetModule(std::uint32_t seed = 0, Device device = Device::kCpu);

  Supervision lesson() const override { return {}; }
  Query look(const Example& example, const FrameSet& frame) const override;

  /// The U-Net: one row of features for each of the observation's cells, of which there must be at least one.
  at::Tensor describe_cells(const Observation& observation) const;

  /// The decoder: the signed distance at each point, not yet cut off at kDistanceLimitM.
  at::Tensor distances_m(const Observation& observation, const at::Tensor& cell_features,
                         const Buffer<Vec3>& points_m) const;

 private:
  at::Tensor pooled(const std::array<Layer, 2>& layers, const Observation& observation,
                    const Buffer<Vec3>& points_m) const;
  at::Tensor run_level(std::size_t depth, const CellSet& cells, at::Tensor features) const;

  GeoNetLayers<Layer, at::Tensor> net_;
};

class ColorNetModule : public Module {
 public:
  explicit ColorNetModule(std::uint32_t seed = 0, Device device = Device::kCpu);

  /// What to add to each vertex's plain blend, in kColorUnit. `features` has `photos` rows for each vertex.
  at::Tensor corrections(const at::Tensor& features, int photos) const;

 private:
  ColorNetLayers<Layer, at::Tensor> net_;
};

}  // namespace vrecon
