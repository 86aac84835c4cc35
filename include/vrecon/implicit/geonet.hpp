#pragma once

#include <memory>
#include <vrecon/geometry/field.hpp>
#include <vrecon/implicit/observation.hpp>
#include <vrecon/implicit/weights.hpp>

namespace vrecon {

class ShapeNetwork;

/// The trained network that turns an Observation into a solid. Link vrecon::implicit.
///
///     VoxelGrid grid;
///     sample_field(GeoNet().infer(Observation(maps)), 0.005f, grid);
///     const Mesh mesh = marching_cubes(grid);
class GeoNet {
 public:
  /// The weights say which design it has: the small one that comes with vrecon, or the paper's.
  explicit GeoNet(const TensorFile& weights = load_weights(kGeoNetFile), Device device = Device::kCpu);

  /// Runs the encoder, and returns a field that runs the decoder. The field keeps the observation, so moving that in
  /// saves a copy; it must be on the network's device. Outside the observation's cells the field is empty without
  /// asking.
  Field infer(Observation observation) const;

 private:
  std::shared_ptr<const ShapeNetwork> network_;
};

}  // namespace vrecon
