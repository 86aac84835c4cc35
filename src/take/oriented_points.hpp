#pragma once

#include <memory>
#include <span>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// A k-d tree over points with normals. A point that faces another way counts as further off, so that a search does not
/// land on the far side of a limb, or on the body that the limb is passing.
class OrientedPoints {
 public:
  /// There must be at least one point.
  OrientedPoints(std::span<const Vec3> points_m, std::span<const Vec3> normals);
  ~OrientedPoints();
  OrientedPoints(const OrientedPoints&) = delete;
  OrientedPoints& operator=(const OrientedPoints&) = delete;

  /// Returns the index of the nearest point.
  int nearest(const Vec3& point_m, const Vec3& normal) const;

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace vrecon
