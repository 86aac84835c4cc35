#include "specular/silhouettes/hull.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/cleanup.hpp>
#include <vrecon/specular/hull.hpp>

#include "core/statistics.hpp"
#include "geometry/render.hpp"
#include "geometry/solid.hpp"
#include "geometry/triangle_tree.hpp"
#include "specular/meshing/meshing.hpp"

namespace vrecon::specular {
namespace {

constexpr const char* kAdvice = "expected masks that cover the whole object, and the poses of these same photos";

/// Computes the hull's signed distance, negative inside, at points that lie close together. As BoundedDistanceFunction
/// allows, it is exact only within `reach` of the surface.
void hull_distances(const Views& views, const std::optional<Table>& table, std::span<const Vec3> points, float reach,
                    std::span<float> distances) {
  // All the points lie within half a diagonal of their box's centre. The rest is slack for inexact cone distances.
  constexpr float kBoxRadiusPerDiagonal = 0.6f;
  Box box;
  for (std::size_t i = 0; i < points.size(); ++i) {
    box.extend(points[i]);
    distances[i] = points[i].norm() - views.radius;
    if (table) distances[i] = std::max(distances[i], -table->height_of(points[i]));
  }
  const float deep_inside = reach + kBoxRadiusPerDiagonal * box.diagonal().norm();
  for (const MaskedView& view : views.of_object) {
    if (view.distance_inside_cone(box.center(), views.margin_px) > deep_inside) continue;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (distances[i] < reach) {
        distances[i] = std::max(distances[i], -view.distance_inside_cone(points[i], views.margin_px));
      }
    }
  }
}

/// Returns the share of a view's mask that the hull covers, leaving out a rim of `rim_px` inside the outline.
float share_covered(const MaskedView& view, const Mesh& hull, float rim_px) {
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
Vec3 direction_into_cone(const MaskedView& view, const Vec3& point) {
  Vec3 gradient;
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 step = Vec3::Unit(axis);
    gradient[axis] = view.distance_inside_cone(point + step) - view.distance_inside_cone(point - step);
  }
  return gradient.normalized();
}

Mesh carve(const Views& views, const std::optional<Table>& table, float voxel_size) {
  if (views.of_object.empty() || !(views.radius > 0)) throw Error("the views are empty; expected place_views()'s");
  const Box box(Vec3::Constant(-views.radius), Vec3::Constant(views.radius));
  const auto distance_function = [&](std::span<const Vec3> points, float reach, std::span<float> distances) {
    hull_distances(views, table, points, reach, distances);
  };
  Mesh hull = large_parts(mesh_solid(box, voxel_size, distance_function), kMinPartVolumeShare);
  if (hull.faces.empty()) throw Error("no point lies inside all the masks; {}", kAdvice);
  return hull;
}

void check_hull(const Views& views, const Mesh& hull, float min_share_covered) {
  // Stray marks may leave a few masks poorly covered, but not a quarter of them.
  constexpr float kMaxShareOfPoorMasks = 0.25f, kPoorMasksAllowance = 0.1f;
  constexpr float kRimPerRadius = 0.02f;  // Masks may disagree within this rim without being wrong.
  std::vector<float> shares(views.of_object.size());
  parallel_for(std::ssize(shares), [&](std::int64_t i) {
    shares[i] = share_covered(views.of_object[i], hull, kRimPerRadius * views.radius);
  });
  std::vector<float> reordered = shares;
  const float median_share = quantile(reordered, 0.5f);
  const float poor_share = quantile(reordered, kMaxShareOfPoorMasks);
  if (median_share >= min_share_covered && poor_share >= min_share_covered - kPoorMasksAllowance) return;

  // A mask that is too small carves the hull down to itself, so it is the one that the hull fills best.
  const MaskedView& suspect = views.of_object[std::ranges::max_element(shares) - shares.begin()];
  throw Error(
      "the masks disagree: what lies inside all of them fills only {:.0f}% or less of a quarter of them; {}. Look "
      "first at {}",
      100 * poor_share, kAdvice, suspect.photo->camera.name);
}

}  // namespace

void check_edge_length(float edge_length) { Setting{"edge_length", &edge_length, 1, 1000}.set(edge_length); }

Hull carve_hull(const Views& views, const HullOptions& options) {
  check_settings(options);
  Hull hull{carve(views, {}, views.radius / options.rough_voxels_per_radius)};
  check_hull(views, hull.mesh, options.min_share_covered);
  const float area_per_vertex = float(area_m2(hull.mesh)) / float(options.vertex_budget);
  hull.edge_length = std::max(options.min_edge_length, std::sqrt(area_per_vertex / std::sin(kPi / 3)));
  return hull;
}

Hull remesh_hull(const Views& views, const Hull& rough, const std::optional<Table>& table, float edge_factor,
                 const HullOptions& options) {
  constexpr float kVoxelPerEdge = 0.7f;
  check_settings(options);
  check_edge_length(rough.edge_length);
  Setting{"edge_factor", &edge_factor, 0.5, 8}.set(edge_factor);
  const float edge_length = edge_factor * rough.edge_length;
  return {remesh(carve(views, table, kVoxelPerEdge * edge_length), edge_length, options.remeshing_passes),
          rough.edge_length};
}

Hull fine_hull(const Views& views, const Hull& rough, const std::optional<Table>& table) {
  constexpr float kVoxelPerEdge = 0.45f;
  check_edge_length(rough.edge_length);
  Mesh mesh = smooth(carve(views, table, kVoxelPerEdge * rough.edge_length));
  mesh.confidence.assign(mesh.vertices.size(), 0);
  return {std::move(mesh), rough.edge_length};
}

Mesh finish_mesh(const Views& views, Mesh mesh, float edge_length) {
  validate(views, mesh);
  check_edge_length(edge_length);

  // Rounding to the world's floats could itself make faces touch, so the untangling comes after it.
  const Mesh tangled = views.to_world(std::move(mesh));
  Mesh result = tangled;
  untangle(result, float(views.world_unit) * edge_length / 2);
  if (result.confidence.size() == result.vertices.size() || tangled.confidence.empty()) return result;

  // It was meshed anew, so each vertex takes the confidence of the nearest old face.
  const TriangleTree tree(tangled);
  result.confidence.resize(result.vertices.size());
  parallel_for(std::ssize(result.vertices), [&](std::int64_t v) {
    result.confidence[v] = tangled.confidence[tangled.faces[tree.closest(result.vertices[v]).face][0]];
  });
  return result;
}

void keep_inside_hull(const Views& views, Mesh& mesh) {
  parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
    Vec3& point = mesh.vertices[v];
    for (const MaskedView& view : views.of_object) {
      const float inside = view.distance_inside_cone(point, views.margin_px);
      if (inside >= 0) continue;
      point -= inside * direction_into_cone(view, point);
    }
  });
}

}  // namespace vrecon::specular
