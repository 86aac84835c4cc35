#pragma once

#include "implicit/torch_layers.hpp"

namespace vrecon {

/// The definition of GeoNet, for training and inference alike (docs/method.md).
class GeoNetModule : public Module {
 public:
  explicit GeoNetModule(std::uint32_t seed = 0);

  /// The U-Net: one row of features for each of the observation's cells, of which there must be at least one.
  at::Tensor describe_cells(const Observation& observation) const;

  /// The decoder: the signed distance at each point, not yet cut off at kDistanceLimitM.
  at::Tensor distances_m(const Observation& observation, const at::Tensor& cell_features,
                         std::span<const Vec3> points_m) const;

  /// The same without gradients, on the calling thread, a few points at a time so that they stay in its cache.
  void decode(const Observation& observation, const at::Tensor& cell_features, std::span<const Vec3> points_m,
              std::span<float> distances_m) const;

 private:
  using ViewLayers = std::array<Layer, 2>;
  struct Level {
    std::vector<Layer> before, after;  ///< Residual convolutions on the way down and up.
    Layer down, up;                    ///< To and from the next coarser level.
  };

  static at::Tensor pooled(const ViewLayers& layers, const Observation& observation, std::span<const Vec3> points_m);
  at::Tensor run_level(std::size_t depth, const CellSet& cells, at::Tensor features) const;

  ViewLayers cell_view_, point_view_;
  std::vector<Level> levels_;
  Layer cell_out_, merge_, head_;
  at::Tensor readout_;
};

}  // namespace vrecon
