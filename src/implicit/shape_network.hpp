#pragma once

#include <vrecon/implicit/geonet.hpp>

#include "implicit/cells.hpp"

namespace vrecon {

/// Fills in a distance for each point. The pointers are into the device's memory. Threads may call it at once.
using Decoder = std::function<void(const Vec3* points_m, std::int64_t count, float* distances_m)>;

/// One design of GeoNet, with its weights on a device.
class ShapeNetwork {
 public:
  virtual ~ShapeNetwork() = default;
  virtual Device device() const = 0;

  /// The observation has cells. It and this must outlive the result.
  virtual Decoder encode(const Observation& observation) const = 0;
};

std::shared_ptr<const ShapeNetwork> load_small_network(const TensorFile& weights, Device device);
std::shared_ptr<const ShapeNetwork> load_paper_network(const TensorFile& weights, Device device);

/// Empty outside the cells of the observation, which must outlive it.
Field field_of(const Observation& observation, Decoder decode);

}  // namespace vrecon
