#pragma once

#include <memory>
#include <vrecon/geometry/field.hpp>
#include <vrecon/implicit/observation.hpp>
#include <vrecon/nn/weights.hpp>

namespace vrecon {

/// The trained network that turns an Observation into a closed solid, and so completes what no camera saw. Link
/// vrecon::implicit.
///
///     VoxelGrid grid = sample_field(GeoNet().infer(Observation(maps)), 0.005f);
///     const Mesh mesh = marching_cubes(grid);
class GeoNet {
 public:
  /// Loads the network onto a device. The weights say which design it has: the small one that comes with vrecon, or
  /// that of the Function4D paper. Throws an Error if they are neither's.
  explicit GeoNet(const TensorFile& weights = load_weights(kGeoNetFile), Device device = Device::kCpu);

  /// Runs the encoder, and returns a signed distance field that runs the decoder. The observation must be on the
  /// network's device. The field keeps it, so moving it in saves a copy. Outside the observation's cells, the field is
  /// empty space.
  Field infer(Observation observation) const;

 private:
  std::shared_ptr<const class ShapeNetwork> network_;
};

}  // namespace vrecon
