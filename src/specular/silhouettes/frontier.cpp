#include "specular/silhouettes/frontier.hpp"

#include <optional>

#include "specular/silhouettes/outline.hpp"

namespace vrecon::specular {
namespace {

/// Returns the outline's ray that touches the outermost epipolar plane on one side of the object, in the world's axes.
/// `ahead` points from the baseline to the object and `side` to that side, both at right angles to the baseline. There
/// is no such ray if the baseline passes through the object, or if the object leaves the photo there.
std::optional<Vec3> find_tangent_ray(const Viewpoint& viewpoint, const std::vector<OutlineRay>& rays, const Vec3& ahead,
                                     const Vec3& side) {
  constexpr float kMinForward = 0.05f;  // A ray with less than this along `ahead` is at or past the baseline.
  const Vec3 ahead_in_camera = viewpoint.rotation * ahead;
  const Vec3 side_in_camera = viewpoint.rotation * side;
  const OutlineRay* outermost = nullptr;
  float max_tan_angle = -std::numeric_limits<float>::infinity();
  for (const OutlineRay& ray : rays) {
    const float forward = ray.direction.dot(ahead_in_camera);
    if (forward < kMinForward) return std::nullopt;
    const float tan_angle = ray.direction.dot(side_in_camera) / forward;
    if (tan_angle > max_tan_angle) {
      max_tan_angle = tan_angle;
      outermost = &ray;
    }
  }
  if (outermost == nullptr || outermost->at_border) return std::nullopt;
  return viewpoint.rotation.transpose() * outermost->direction;
}

/// Appends the frontier points of views `a` and `b`, of which there is at most one on each side of the object.
void add_frontier_points(const Views& views, const Outlines& outlines, int a, int b,
                         std::vector<FrontierPoint>& points) {
  constexpr float kMaxRayCosine = 0.99f;  // Rays within 8 degrees of parallel do not fix a point well.
  const Viewpoint& first = views.of_object[a].viewpoint;
  const Viewpoint& second = views.of_object[b].viewpoint;
  const Vec3 baseline = second.center_m - first.center_m;
  const Vec3 along = baseline.normalized();
  const Vec3 ahead = (along * along.dot(first.center_m) - first.center_m).normalized();
  for (const Vec3& side : {along.cross(ahead), ahead.cross(along)}) {
    const std::optional<Vec3> first_ray = find_tangent_ray(first, outlines[a], ahead, side);
    const std::optional<Vec3> second_ray = find_tangent_ray(second, outlines[b], ahead, side);
    if (!first_ray || !second_ray || std::abs(first_ray->dot(*second_ray)) > kMaxRayCosine) continue;

    // The two rays are skew lines, and these are the points at which they come closest.
    const Vec3 across = first_ray->cross(*second_ray);
    const float first_distance = baseline.cross(*second_ray).dot(across) / across.squaredNorm();
    const float second_distance = baseline.cross(*first_ray).dot(across) / across.squaredNorm();
    const Vec3 on_first = first.center_m + *first_ray * first_distance;
    const Vec3 on_second = second.center_m + *second_ray * second_distance;
    if (on_first.norm() > views.radius) continue;
    points.push_back({.views = {a, b},
                      .on_rays = {on_first, on_second},
                      .normal = across.normalized() * std::copysign(1.0f, across.dot(side))});
  }
}

}  // namespace

Outlines trace_outline_rays(const Views& views) {
  constexpr int kBorderPx = 2;
  Outlines outlines;
  for (const MaskedView& view : views.of_object) {
    const Lens& lens = view.viewpoint.lens;
    const Eigen::AlignedBox2f interior(Vec2::Constant(kBorderPx),
                                       Vec2(float(lens.width - 1 - kBorderPx), float(lens.height - 1 - kBorderPx)));
    std::vector<OutlineRay>& rays = outlines.emplace_back();
    for (const Vec2& p : trace_outline(view.inside_px)) {
      rays.push_back({.direction = lens.ray(p.x(), p.y()).normalized(), .at_border = !interior.contains(p)});
    }
  }
  return outlines;
}

std::vector<FrontierPoint> find_frontier_points(const Views& views, const Outlines& outlines) {
  std::vector<FrontierPoint> points;
  for (int a = 0; a < std::ssize(views.of_object); ++a) {
    for (int b = 0; b < a; ++b) add_frontier_points(views, outlines, a, b, points);
  }
  return points;
}

std::vector<FrontierPoint> find_frontier_points(const Views& views) {
  return find_frontier_points(views, trace_outline_rays(views));
}

}  // namespace vrecon::specular
