#pragma once

#include <vrecon/depth/depth_map.hpp>

#include "core/stream.hpp"

namespace vrecon {

/// Brings maps to the CPU as a Fetch does: for one wait in all, and without a copy if they are there already. The maps
/// must outlive it.
class HostMaps {
 public:
  explicit HostMaps(std::span<const DepthMap> maps);

  /// Waits for the maps, and returns them. They last as long as this object.
  std::span<const DepthMap> get();

 private:
  struct Images {
    Fetch<float> depth_m, free_m;
    Fetch<std::uint8_t> mask, hidden;
    Fetch<Vec3> shifts_m;
  };

  std::span<const DepthMap> maps_;
  std::vector<Images> fetches_;  ///< Empty for maps on the CPU.
  std::vector<DepthMap> copies_;
};

}  // namespace vrecon
