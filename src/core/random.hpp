#pragma once

#include <cmath>
#include <random>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Seeded random numbers. Each (seed, stream) is independent, so parallel jobs give the same result in any order.
class Random {
 public:
  explicit Random(std::uint32_t seed, std::uint32_t stream = 0) : engine_((std::uint64_t{seed} << 32U) | stream) {}

  /// Draws evenly from `low` up to `high`.
  float uniform(float low = 0, float high = 1) {
    return low + (high - low) * std::uniform_real_distribution<float>()(engine_);
  }

  /// Draws a number whose logarithm is spread evenly, as suits a scale. Both ends must be positive.
  float log_uniform(float low, float high) { return low * std::pow(high / low, uniform()); }

  float normal(float sigma = 1) { return sigma * normal_(engine_); }

  bool chance(float probability) { return uniform() < probability; }

  /// Draws a whole number from 0 to `count` - 1.
  int below(std::size_t count) { return std::uniform_int_distribution<int>(0, static_cast<int>(count) - 1)(engine_); }

  /// Draws three independent Gaussian coordinates.
  Vec3 normal3(float sigma = 1) { return Vec3{normal(sigma), normal(sigma), normal(sigma)}; }

  /// Draws a unit vector, evenly over the sphere.
  Vec3 direction() { return normal3().normalized(); }

  /// Draws a rotation about a random axis, by a Gaussian angle with this standard deviation.
  Eigen::Quaternionf turn(float sigma_rad) {
    const float angle = normal(sigma_rad);
    return Eigen::Quaternionf(Eigen::AngleAxisf(angle, direction()));
  }

  /// Draws one element of a range that is not empty.
  template <class Range>
  const auto& pick(const Range& range) {
    return range[below(std::size(range))];
  }

  /// Returns the generator, for algorithms such as std::shuffle.
  std::mt19937_64& engine() { return engine_; }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<float> normal_;
};

}  // namespace vrecon
