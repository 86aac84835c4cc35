#pragma once

#include <functional>
#include <span>
#include <vector>
#include <vrecon/core/buffer.hpp>

namespace vrecon {

/// Signed distances are negative inside, and cut off here.
inline constexpr float kDistanceLimitM = 0.03f;

/// A solid, given by its signed distance.
struct Field {
  /// Boxes, which may overlap, that together hold the solid. Leave 2 cm around thin parts, or they may be missed.
  std::vector<Box> region_m;

  /// Fills in one distance for each point. Several threads may call it at once.
  std::function<void(std::span<const Vec3> points_m, std::span<float> distances_m)> evaluate;

  /// Instead, for a field that lies on a GPU.
  std::function<void(const Buffer<Vec3>& points_m, Buffer<float>& distances_m)> evaluate_on_gpu;
};

}  // namespace vrecon
