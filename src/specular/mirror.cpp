#include "specular/mirror.hpp"

#include <algorithm>

namespace vrecon::specular {
namespace {

constexpr float kLift = 0.2f;  // Rays start this far above the surface, so that they miss the facets around them.

const std::array<Vec3, kSkySide * kSkySide>& sky_directions() {
  static const auto directions = [] {
    std::array<Vec3, kSkySide * kSkySide> result;
    for (int cell = 0; cell < std::ssize(result); ++cell) result[cell] = cell_direction(cell, kSkySide);
    return result;
  }();
  return directions;
}

}  // namespace

Eigen::Matrix3f weight_gradients(const Mesh& mesh, const Vec3i& face) {
  const Vec3 area = mesh.area_vector(face), scaled = area / (2 * area.squaredNorm() + 1e-12f);
  Eigen::Matrix3f gradients;
  for (int i = 0; i < 3; ++i)
    gradients.col(i) = scaled.cross(mesh.vertices[face[(i + 2) % 3]] - mesh.vertices[face[(i + 1) % 3]]);
  return gradients;
}

void LightPath::reflect(const Vec3& normal, const Eigen::Matrix3f& normal_slope) {
  const float along = direction.dot(normal);
  const Eigen::RowVector3f along_slope = normal.transpose() * direction_slope + direction.transpose() * normal_slope;
  direction_slope -= 2 * (normal * along_slope + along * normal_slope);
  direction -= 2 * along * normal;
  ++bounces;
}

Mirror::Mirror(const Mesh& mesh) : mesh_(&mesh), rays_(mesh), normals_(vertex_normals(mesh)) {}

Eigen::Matrix3f Mirror::curvature(int face) const {
  const Vec3i& corners = mesh_->faces[face];
  Eigen::Matrix3f normals;
  normals << normals_[corners[0]], normals_[corners[1]], normals_[corners[2]];
  return normals * weight_gradients(*mesh_, corners).transpose();
}

std::uint64_t Mirror::seen_by(const Scene& scene, const Vec3& point, const Vec3& normal, float least_cosine) const {
  std::uint64_t views = 0;
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    const Viewpoint& viewpoint = scene.views[i].viewpoint;
    const Vec3 toward = (viewpoint.center_m - point).normalized();
    if (toward.dot(normal) >= least_cosine && viewpoint.project(point).z() > 0 &&
        !rays_.is_blocked(point + kLift * normal, toward)) {
      views |= std::uint64_t{1} << i;
    }
  }
  return views;
}

bool Mirror::follow(LightPath& path, int most_bounces) const {
  while (const auto hit = rays_.cast(path.origin, path.direction)) {
    const Vec3i& face = mesh_->faces[hit->face];
    const Vec3 flat = mesh_->area_vector(face).normalized();
    const float along = flat.dot(path.direction);
    if (path.bounces >= most_bounces || along > -0.02f) return false;
    path.origin += hit->distance * path.direction + 0.1f * kLift * flat;
    path.origin_slope += hit->distance * path.direction_slope;
    path.origin_slope -= path.direction * (flat.transpose() * path.origin_slope / along);
    Vec3 normal = Vec3::Zero();
    for (int i = 0; i < 3; ++i) normal += hit->weights[i] * normals_[face[i]];
    path.reflect(normal.normalized(), curvature(hit->face) * path.origin_slope);
  }
  return true;
}

Probe Mirror::probe(const Scene& scene, int vertex, const Vec3& direction, std::span<const float> offsets) const {
  const Vec3& point = mesh_->vertices[vertex];
  Probe probe;
  probe.world_from_cone = frame_about(direction);
  probe.parallax = scene.placement.nearness * point;
  const Vec3 lifted = point + normals_[vertex];
  for (unsigned cell = 0; cell < sky_directions().size(); ++cell) {
    const Vec3& ray = sky_directions()[cell];
    if (!scene.inter_reflections || (ray.dot(direction) > -0.1f && !rays_.is_blocked(lifted, ray)))
      probe.open[cell / 32] |= 1U << cell % 32;
  }

  std::array<std::pair<float, const View*>, kMaxPhotos> facing{};
  int count = 0;
  for (std::uint64_t views = seen_by(scene, point, direction, 0.15f); views != 0; views &= views - 1) {
    const View& view = scene.views[std::countr_zero(views)];
    facing[count++] = {(point - view.viewpoint.center_m).normalized().dot(direction), &view};
  }
  std::sort(facing.begin(), facing.begin() + count);
  probe.glance_count = std::min(count, kMaxGlances);
  for (int g = 0; g < probe.glance_count; ++g) {
    const View& view = *facing[g].second;
    Probe::ViewSample& glance = probe.glances[g];
    glance.ray = (point - view.viewpoint.center_m).normalized();
    glance.ceiling = view.ceiling;
    for (std::size_t k = 0; k < offsets.size(); ++k) {
      const Vec3 seen = view.viewpoint.project_unclipped(point + offsets[k] * direction);
      glance.tones[k] = bilinear(view.tones, seen.x(), seen.y());
    }
  }
  return probe;
}

}  // namespace vrecon::specular
