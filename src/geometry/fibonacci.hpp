#pragma once

#include <cmath>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Returns one of `count` unit directions that cover the zone of the sphere between two heights evenly. They lie on a
/// Fibonacci spiral from the top down: equal steps in z, and the golden angle from each to the next.
inline Vec3 fibonacci_direction(int number, int count, float lowest_z = -1, float highest_z = 1) {
  const float z = std::lerp(highest_z, lowest_z, (float(number) + 0.5f) / float(count));
  const float azimuth_rad = float(number) * kPi * (3 - std::sqrt(5.0f));
  const float radius = std::sqrt(1 - z * z);
  return {radius * std::cos(azimuth_rad), radius * std::sin(azimuth_rad), z};
}

}  // namespace vrecon
