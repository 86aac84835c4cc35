#pragma once

#include <cmath>
#include <random>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Seeded random numbers. Each (seed, stream) is independent, so parallel jobs give the same result in any order.
class Random {
 public:
  explicit Random(std::uint32_t seed, std::uint32_t stream = 0) : engine_((std::uint64_t{seed} << 32U) | stream) {}

  float uniform(float low = 0, float high = 1) {
    return low + (high - low) * std::uniform_real_distribution<float>()(engine_);
  }
  float log_uniform(float low, float high) { return low * std::pow(high / low, uniform()); }
  float normal(float sigma = 1) { return sigma * normal_(engine_); }
  bool chance(float probability) { return uniform() < probability; }
  int below(std::size_t count) { return std::uniform_int_distribution<int>(0, static_cast<int>(count) - 1)(engine_); }
  Vec3 normal3(float sigma = 1) { return Vec3{normal(sigma), normal(sigma), normal(sigma)}; }
  Vec3 direction() { return normal3().normalized(); }

  /// A turn about a random axis, by an angle with this standard deviation.
  Eigen::Quaternionf turn(float sigma_rad) {
    const float angle = normal(sigma_rad);
    return Eigen::Quaternionf(Eigen::AngleAxisf(angle, direction()));
  }

  template <class Range>
  const auto& pick(const Range& range) {
    return range[below(std::size(range))];
  }
  std::mt19937_64& engine() { return engine_; }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<float> normal_;
};

}  // namespace vrecon
