#pragma once

#include <memory>
#include <vrecon/core/field.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/implicit/observation.hpp>

namespace vrecon {

inline constexpr const char* kGeoNetFile = "geonet.safetensors";

/// The folder of the weights that come with vrecon.
Path default_weights_folder();

class GeoNetModule;

/// The trained network that turns an Observation into a solid.
class GeoNet {
 public:
  /// Reads kGeoNetFile from the folder.
  explicit GeoNet(const Path& weights_folder = default_weights_folder());

  /// Runs the U-Net. The result runs the decoder; it refers to `observation`, which must not change meanwhile.
  /// Outside the observation's cells the field is empty without asking.
  Field infer(const Observation& observation) const;

 private:
  std::shared_ptr<const GeoNetModule> module_;
};

}  // namespace vrecon
