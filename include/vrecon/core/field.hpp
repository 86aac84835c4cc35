#pragma once

#include <functional>
#include <span>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Signed distances are negative inside, and cut off here.
inline constexpr float kDistanceLimitM = 0.03f;

/// A solid, given by its signed distance.
struct Field {
  std::vector<Box> region_m;  ///< Boxes that together hold the solid. They may overlap.

  /// Fills in one distance for each point. Several threads may call it at once.
  std::function<void(std::span<const Vec3> points_m, std::span<float> distances_m)> evaluate;
};

}  // namespace vrecon
