#pragma once

#include <functional>
#include <span>
#include <vector>
#include <vrecon/core/buffer.hpp>

namespace vrecon {

/// Signed distances are negative inside a solid, and are truncated at this size.
inline constexpr float kDistanceLimitM = 0.03f;

/// A solid, given by a function that returns its signed distance. Set one of the two functions.
struct Field {
  /// Boxes, which may overlap, that together hold the solid. Leave 2 cm around thin parts, or they may be missed.
  std::vector<Box> region_m;

  /// Writes the signed distance of each point. Several threads may call it at once.
  std::function<void(std::span<const Vec3> points_m, std::span<float> distances_m)> evaluate;

  /// Does the same for a field that lies on a GPU, with both buffers there. If it is set, `evaluate` is not used.
  std::function<void(const Buffer<Vec3>& points_m, Buffer<float>& distances_m)> evaluate_on_gpu;
};

}  // namespace vrecon
