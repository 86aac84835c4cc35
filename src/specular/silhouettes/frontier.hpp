#pragma once

#include <vrecon/specular/views.hpp>

namespace vrecon::specular {

/// A point at which an epipolar plane of two cameras is tangent to the object. Both outlines pass through it, so it
/// lies on the true surface and not only on the visual hull.
struct FrontierPoint {
  std::array<int, 2> views{};
  std::array<Vec3, 2> on_rays;  ///< The point of each view's tangent ray that is nearest to the other view's.
  Vec3 normal;                  ///< The outward normal of the plane, and so of the object.

  Vec3 point() const { return (on_rays[0] + on_rays[1]) / 2; }

  /// Returns the signed distance by which the two rays miss each other, which is 0 if the poses and masks are right.
  float gap() const { return normal.dot(on_rays[0] - on_rays[1]); }
};

/// A ray through a point of a mask's outline. It does not depend on the camera's pose.
struct OutlineRay {
  Vec3 direction;  ///< A unit vector in the camera's axes.
  bool at_border;  ///< Whether the object runs out of the photo.
};

using Outlines = std::vector<std::vector<OutlineRay>>;

Outlines trace_outline_rays(const Views& views);

/// Returns the two outermost frontier points of each pair of views that has them, for the current poses.
std::vector<FrontierPoint> find_frontier_points(const Views& views, const Outlines& outlines);

/// Traces the outlines too, for a caller that needs the points only once.
std::vector<FrontierPoint> find_frontier_points(const Views& views);

}  // namespace vrecon::specular
