#pragma once

#include <functional>
#include <span>
#include <vector>
#include <vrecon/core/buffer.hpp>

namespace vrecon {

/// Signed distances are negative inside a solid, and are truncated at this size.
inline constexpr float kDistanceLimitM = 0.03f;

/// Writes the signed distance of each point.
using DistanceFunction = std::function<void(std::span<const Vec3> points_m, std::span<float> distances_m)>;

/// A solid, given by a function that returns its signed distance. Set one of the two functions, or use make_field().
struct Field {
  /// Boxes, which may overlap, that together hold the solid. Leave 2 cm around thin parts, or they may be missed.
  std::vector<Box> region_m;

  DistanceFunction evaluate;

  /// Does the same for a field that lies on a GPU, with both buffers there. If it is set, `evaluate` is not used.
  std::function<void(const Buffer<Vec3>& points_m, Buffer<float>& distances_m)> evaluate_on_gpu;

  /// If so, several threads call `evaluate` at once, on a few hundred points each. If not, only the calling thread
  /// does, on large batches, which suits a network that has threads of its own.
  bool is_thread_safe = true;

  Device device() const { return evaluate_on_gpu ? Device::kCuda : Device::kCpu; }
};

/// Returns the field of any function, which is asked only about the points for which `is_open` holds. All other space
/// is empty, so the solid is closed. It is called in large batches, on the thread that samples the field. Its distances
/// are truncated, and one that is NaN is an Error. observation.hpp has a make_field() for what cameras leave open.
Field make_field(DistanceFunction function, std::vector<Box> region_m, std::function<bool(const Vec3&)> is_open);

/// Does the same within a box.
Field make_field(DistanceFunction function, const Box& box_m);

}  // namespace vrecon
