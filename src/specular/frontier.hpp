#pragma once

#include "specular/scene.hpp"

namespace vrecon::specular {

/// Where a plane through two cameras touches the object. Both outlines pass through that point, so it lies on the true
/// surface and not only on the hull.
struct FrontierPoint {
  std::array<int, 2> views{};
  std::array<Vec3, 2> touches;  ///< On each view's ray, where it comes nearest to the other's.
  Vec3 normal;                  ///< Of the plane, and so of the object.

  Vec3 point() const { return (touches[0] + touches[1]) / 2; }
  float gap() const { return normal.dot(touches[0] - touches[1]); }  ///< 0 if both poses and masks are right.
};

/// The two outermost frontier points of each pair of views that has them.
std::vector<FrontierPoint> find_frontier_points(const Scene& scene);

/// Turns the cameras a little, and moves them along their axes, to close the gaps at the frontier points. Poses stay as
/// they are unless that explains most of the gaps. Returns the root mean square of the turns, in radians.
float refine_poses(Scene& scene);

}  // namespace vrecon::specular
