#pragma once

#include <memory>
#include <vrecon/core/field.hpp>
#include <vrecon/implicit/observation.hpp>
#include <vrecon/implicit/weights.hpp>

namespace vrecon {

class GeoNetModule;

/// The trained network that turns an Observation into a solid. Link vrecon::implicit.
///
///     Observation observation;
///     observation.encode(maps);
///     VoxelGrid grid;
///     sample_field(GeoNet().infer(observation), 0.005f, grid);
///     const Mesh mesh = marching_cubes(grid);
class GeoNet {
 public:
  explicit GeoNet(const TensorFile& weights = load_weights(kGeoNetFile));

  /// Runs the U-Net. The result runs the decoder; it refers to `observation`, which must not change meanwhile.
  /// Outside the observation's cells the field is empty without asking.
  Field infer(const Observation& observation) const;

 private:
  std::shared_ptr<const GeoNetModule> module_;
};

}  // namespace vrecon
