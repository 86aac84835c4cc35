#pragma once

#include "train/learner.hpp"

/// The networks written with libtorch, so that they can be trained. Tests check that they give the same results as
/// GeoNet and ColorNet, which infer without libtorch.
namespace vrecon {

/// The small GeoNet: a sparse 3D U-Net over the observation's cells, and a decoder for points.
class GeoNetModule : public Learner {
 public:
  explicit GeoNetModule(std::uint32_t seed = 0, Device device = Device::kCpu);

  Supervision supervision() const override { return {}; }
  Query encode_scene(const Example& example, const FrameSet& frame) const override;

  /// Runs the U-Net. Returns one row of features for each of the observation's cells, of which there must be at least
  /// one.
  at::Tensor describe_cells(const Observation& observation) const;

  /// Runs the decoder. Returns the signed distance at each point, not yet cut off at kDistanceLimitM.
  at::Tensor distances_m(const Observation& observation, const at::Tensor& cell_features,
                         const Buffer<Vec3>& points_m) const;

 private:
  /// Passes each point's PSDF features in each view through `layers`, and pools them over the views.
  at::Tensor pooled_features(const std::array<Layer, 2>& layers, const Observation& observation,
                             const Buffer<Vec3>& points_m) const;

  /// Runs the U-Net from the level numbered `depth` down to the coarsest, and back up.
  at::Tensor run_level(std::size_t depth, const CellSet& cells, at::Tensor features) const;

  GeoNetLayers<Layer, at::Tensor> net_;
};

/// ColorNet, which weighs the photos that see a vertex against each other.
class ColorNetModule : public Module {
 public:
  explicit ColorNetModule(std::uint32_t seed = 0, Device device = Device::kCpu);

  /// Returns what to add to each vertex's plain blend, in kColorUnit. `features` has `photos` rows for each vertex.
  at::Tensor corrections(const at::Tensor& features, int photos) const;

 private:
  ColorNetLayers<Layer, at::Tensor> net_;
};

}  // namespace vrecon
