#pragma once

#include <vrecon/implicit/geonet.hpp>

#include "implicit/cells.hpp"

namespace vrecon {

/// A decoder fills in a signed distance for each point. The pointers are into its device's memory. Several threads may
/// call it at once.
using Decoder = std::function<void(const Vec3* points_m, std::int64_t count, float* distances_m)>;

/// One design of GeoNet, with its weights on a device.
class ShapeNetwork {
 public:
  virtual ~ShapeNetwork() = default;
  virtual Device device() const = 0;

  /// Runs the encoder on an observation, which must have cells. Both it and this network must outlive the result.
  virtual Decoder encode(const Observation& observation) const = 0;
};

/// Loads the design that comes with vrecon (architecture.hpp).
std::shared_ptr<const ShapeNetwork> load_small_network(const TensorFile& weights, Device device);

std::shared_ptr<const ShapeNetwork> load_paper_network(const TensorFile& weights, Device device);

/// Wraps a decoder as a Field that is empty outside the observation's cells. The observation must outlive the field.
Field field_of(const Observation& observation, Decoder decode);

}  // namespace vrecon
