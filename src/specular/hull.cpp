#include "specular/hull.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "geometry/render.hpp"
#include "geometry/solid.hpp"

namespace vrecon::specular {
namespace {

constexpr const char* kAdvice = "expected masks that cover the whole object, and the poses of these same photos";

float share_covered(const View& view, const Mesh& hull, float least_inside_px) {
  const Image<Fragment> drawn = rasterize(hull, view.viewpoint);
  int masked = 0, covered = 0;
  for (std::size_t i = 0; i < drawn.pixels.size(); ++i) {
    if (view.inside_px.pixels[i] < least_inside_px) continue;
    ++masked;
    covered += drawn.pixels[i].face >= 0 ? 1 : 0;
  }
  return masked == 0 ? 1 : float(covered) / float(masked);
}

}  // namespace

Mesh carve_hull(const Scene& scene, float voxel) {
  const auto distance = [&](std::span<const Vec3> points, float reach, std::span<float> distances) {
    Box box;
    for (std::size_t i = 0; i < points.size(); ++i) {
      box.extend(points[i]);
      distances[i] = points[i].norm() - scene.radius;
    }
    for (const View& view : scene.views) {
      if (view.inside(box.center(), scene.margin_px) > reach + 0.6f * box.diagonal().norm()) continue;
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (distances[i] < reach) distances[i] = std::max(distances[i], -view.inside(points[i], scene.margin_px));
      }
    }
  };
  const Mesh hull =
      large_parts(mesh_solid({Vec3::Constant(-scene.radius), Vec3::Constant(scene.radius)}, voxel, distance), 1e-3f);
  if (hull.faces.empty()) throw Error("no point lies inside all the masks; {}", kAdvice);
  return hull;
}

void check_hull(const Scene& scene, const Mesh& hull) {
  constexpr float kLeastShare = 0.85f;
  std::vector<float> shares(scene.views.size());
  parallel_for(std::ssize(shares),
               [&](std::int64_t i) { shares[i] = share_covered(scene.views[i], hull, 0.02f * scene.radius); });
  std::vector<float> reordered = shares;
  const float typical = quantile(reordered, 0.5f);
  if (typical >= kLeastShare) return;
  // The mask that carved too much away is the one that the rest still fills.
  const View& suspect = scene.views[std::ranges::max_element(shares) - shares.begin()];
  throw Error(
      "the masks disagree: what lies inside all of them fills only {:.0f}% of a typical one; {}. Look first at {}",
      100 * typical, kAdvice, suspect.photo->camera.name);
}

void keep_inside_hull(const Scene& scene, Mesh& mesh) {
  parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
    Vec3& point = mesh.vertices[v];
    for (const View& view : scene.views) {
      const float inside = view.inside(point, scene.margin_px);
      if (inside >= 0) continue;
      Vec3 inward;
      for (int axis = 0; axis < 3; ++axis)
        inward[axis] = view.inside(point + Vec3::Unit(axis)) - view.inside(point - Vec3::Unit(axis));
      point -= inside * inward.normalized();
    }
  });
}

}  // namespace vrecon::specular
