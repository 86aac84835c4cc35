#pragma once

#include "core/random.hpp"

namespace vrecon {

/// Value noise: a smooth random function of space, with mean 0, a standard deviation near 1, and features about 1
/// across. Divide a position by a length to get features of that length.
class NoiseField {
 public:
  explicit NoiseField(Random& random) : seed_(static_cast<std::uint32_t>(random.engine()())) {}

  float operator()(const Vec3& p) const {
    // Interpolation evens the values out. This factor brings their standard deviation back to about 1.
    constexpr float kGain = 2.7f;

    const Vec3i cell = floor_int(p);
    const Eigen::Array3f t = (p - cell.cast<float>()).array();
    const Eigen::Array3f smoothstep = t * t * (3 - 2 * t);
    float sum = 0;
    for (int i = 0; i < 8; ++i) {
      const Vec3i corner = cube_corner(i);
      const float weight = (corner.array() == 1).select(smoothstep, 1 - smoothstep).prod();
      sum += weight * value_at(cell + corner);
    }
    return kGain * sum;
  }

 private:
  /// Hashes a node of the integer lattice to a value from -1 to 1.
  float value_at(const Vec3i& node) const {
    std::uint32_t hash = seed_;
    for (const int coordinate : node) {
      hash = (hash ^ static_cast<std::uint32_t>(coordinate)) * 0x9E3779B1U;
      hash = (hash ^ (hash >> 15U)) * 0x85EBCA6BU;
      hash ^= hash >> 13U;
    }
    return static_cast<float>(hash >> 8U) / float(1U << 23U) - 1;
  }

  std::uint32_t seed_;
};

}  // namespace vrecon
