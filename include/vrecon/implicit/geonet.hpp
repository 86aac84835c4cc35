#pragma once

#include <memory>
#include <vrecon/core/field.hpp>
#include <vrecon/implicit/observation.hpp>
#include <vrecon/implicit/weights.hpp>

namespace vrecon {

class GeoNetModule;

/// The trained network that turns an Observation into a solid.
class GeoNet {
 public:
  explicit GeoNet(const Path& weights_file = find_weights(kGeoNetFile));

  /// Runs the U-Net. The result runs the decoder; it refers to `observation`, which must not change meanwhile.
  /// Outside the observation's cells the field is empty without asking.
  Field infer(const Observation& observation) const;

 private:
  std::shared_ptr<const GeoNetModule> module_;
};

}  // namespace vrecon
