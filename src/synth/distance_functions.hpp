#pragma once

#include <algorithm>
#include <vrecon/core/types.hpp>

/// Signed distances to simple solids, negative inside, and ways to combine them. The minimum of two distances is the
/// union of the solids, and the maximum is their intersection.
namespace vrecon {

inline float sphere_distance(const Vec3& p, const Vec3& center, float radius) { return (p - center).norm() - radius; }

/// The box lies along the axes. Off its edges and corners the result is less than the true distance.
inline float box_distance(const Vec3& p, const Vec3& center, const Vec3& half_size) {
  return ((p - center).cwiseAbs() - half_size).maxCoeff();
}

/// A capsule holds all points within `radius` of a segment, whose ends must differ.
inline float capsule_distance(const Vec3& p, const Vec3& from, const Vec3& to, float radius) {
  const float along = clamp((p - from).dot(to - from) / (to - from).squaredNorm(), 0, 1);
  return sphere_distance(p, from + (to - from) * along, radius);
}

/// Returns the smaller of two distances, with the crease between the solids filled over about `width`.
inline float smooth_min(float a, float b, float width) {
  return std::min(a, b) - square(std::max(width - std::abs(a - b), 0.0f)) / (4 * width);
}

/// Returns the larger of two distances, with the edge between the solids rounded over about `width`.
inline float smooth_max(float a, float b, float width) {
  return std::max(a, b) + square(std::max(width - std::abs(a - b), 0.0f)) / (4 * width);
}

}  // namespace vrecon
