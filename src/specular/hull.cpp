#include "specular/hull.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "geometry/render.hpp"
#include "geometry/solid.hpp"
#include "specular/mesh_repair.hpp"

namespace vrecon::specular {
namespace {

constexpr const char* kAdvice = "expected masks that cover the whole object, and the poses of these same photos";

/// Computes the hull's signed distance, negative inside, at points that lie close together. As DistanceFunction allows,
/// it is exact only within `reach` of the surface.
void hull_distances(const Scene& scene, std::span<const Vec3> points, float reach, std::span<float> distances) {
  // All the points lie within half a diagonal of their box's centre. The rest is slack for inexact cone distances.
  constexpr float kBoxRadiusPerDiagonal = 0.6f;
  Box box;
  for (std::size_t i = 0; i < points.size(); ++i) {
    box.extend(points[i]);
    distances[i] = points[i].norm() - scene.radius;
    if (const std::optional<Table>& table = scene.surroundings.table) {
      distances[i] = std::max(distances[i], -table->height_of(points[i]));
    }
  }
  const float deep_inside = reach + kBoxRadiusPerDiagonal * box.diagonal().norm();
  for (const View& view : scene.views) {
    if (view.distance_inside_cone(box.center(), scene.margin_px) > deep_inside) continue;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (distances[i] < reach) {
        distances[i] = std::max(distances[i], -view.distance_inside_cone(points[i], scene.margin_px));
      }
    }
  }
}

/// Returns the share of a view's mask that the hull covers, leaving out a rim of `rim_px` inside the outline.
float share_covered(const View& view, const Mesh& hull, float rim_px) {
  const Image<Fragment> fragments = rasterize(hull, view.viewpoint);
  int masked = 0;
  int covered = 0;
  for (std::size_t i = 0; i < fragments.pixels.size(); ++i) {
    if (view.inside_px.pixels[i] < rim_px) continue;
    ++masked;
    if (fragments.pixels[i].face >= 0) ++covered;
  }
  return masked == 0 ? 1 : float(covered) / float(masked);
}

/// Returns the unit direction in which a point goes deeper into a view's cone, by central differences.
Vec3 direction_into_cone(const View& view, const Vec3& point) {
  Vec3 gradient;
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 step = Vec3::Unit(axis);
    gradient[axis] = view.distance_inside_cone(point + step) - view.distance_inside_cone(point - step);
  }
  return gradient.normalized();
}

}  // namespace

Mesh carve_hull(const Scene& scene, float voxel_size) {
  const Box box(Vec3::Constant(-scene.radius), Vec3::Constant(scene.radius));
  const auto distance_function = [&](std::span<const Vec3> points, float reach, std::span<float> distances) {
    hull_distances(scene, points, reach, distances);
  };
  Mesh hull = large_parts(mesh_solid(box, voxel_size, distance_function), kMinPartVolumeShare);
  if (hull.faces.empty()) throw Error("no point lies inside all the masks; {}", kAdvice);
  return hull;
}

void check_hull(const Scene& scene, const Mesh& hull) {
  constexpr float kMinShareCovered = 0.85f;
  // Stray marks may leave a few masks poorly covered, but not a quarter of them.
  constexpr float kMaxShareOfPoorMasks = 0.25f, kMinPoorShareCovered = 0.75f;
  constexpr float kRimPerRadius = 0.02f;  // Masks may disagree within this rim without being wrong.
  std::vector<float> shares(scene.views.size());
  parallel_for(std::ssize(shares),
               [&](std::int64_t i) { shares[i] = share_covered(scene.views[i], hull, kRimPerRadius * scene.radius); });
  std::vector<float> reordered = shares;
  const float median_share = quantile(reordered, 0.5f);
  const float poor_share = quantile(reordered, kMaxShareOfPoorMasks);
  if (median_share >= kMinShareCovered && poor_share >= kMinPoorShareCovered) return;

  // A mask that is too small carves the hull down to itself, so it is the one that the hull fills best.
  const View& suspect = scene.views[std::ranges::max_element(shares) - shares.begin()];
  throw Error(
      "the masks disagree: what lies inside all of them fills only {:.0f}% or less of a quarter of them; {}. Look "
      "first at {}",
      100 * poor_share, kAdvice, suspect.photo->camera.name);
}

void keep_inside_hull(const Scene& scene, Mesh& mesh) {
  parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
    Vec3& point = mesh.vertices[v];
    for (const View& view : scene.views) {
      const float inside = view.distance_inside_cone(point, scene.margin_px);
      if (inside >= 0) continue;
      point -= inside * direction_into_cone(view, point);
    }
  });
}

}  // namespace vrecon::specular
