#include "specular/mirror.hpp"

#include <algorithm>

namespace vrecon::specular {
namespace {

// Rays start this many scene units above the surface, so that they do not hit the faces around their origin.
constexpr float kShadowRayLift = 0.2f;
constexpr float kBounceLift = 0.1f * kShadowRayLift;

using VisibilityDirections = std::array<Vec3, kVisibilitySide * kVisibilitySide>;

/// Returns the direction of each cell of a probe's visibility map.
const VisibilityDirections& visibility_directions() {
  static const VisibilityDirections directions = [] {
    VisibilityDirections result;
    for (int cell = 0; cell < std::ssize(result); ++cell) result[cell] = cell_direction(cell, kVisibilitySide);
    return result;
  }();
  return directions;
}

}  // namespace

void LightPath::reflect(const Vec3& normal, const Eigen::Matrix3f& normal_jacobian) {
  const float cosine = direction.dot(normal);
  const Eigen::RowVector3f cosine_jacobian =
      normal.transpose() * direction_jacobian + direction.transpose() * normal_jacobian;
  direction_jacobian -= 2 * (normal * cosine_jacobian + cosine * normal_jacobian);
  direction -= 2 * cosine * normal;
  ++bounces;
}

Mirror::Mirror(const Mesh& mesh) : mesh_(&mesh), rays_(mesh), normals_(vertex_normals(mesh)) {}

Eigen::Matrix3f Mirror::curvature(int face) const {
  const Vec3i& corners = mesh_->faces[face];
  Eigen::Matrix3f corner_normals;
  corner_normals << normals_[corners[0]], normals_[corners[1]], normals_[corners[2]];
  return corner_normals * barycentric_gradients(*mesh_, corners).transpose();
}

ViewSet Mirror::views_that_see(const Scene& scene, const Vec3& point, const Vec3& normal, float min_cosine) const {
  ViewSet views = 0;
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    const Viewpoint& viewpoint = scene.views[i].viewpoint;
    const Vec3 to_camera = (viewpoint.center_m - point).normalized();
    const bool in_view = to_camera.dot(normal) >= min_cosine && viewpoint.project(point).z() > 0;
    if (in_view && !rays_.is_blocked(point + kShadowRayLift * normal, to_camera)) views |= ViewSet{1} << i;
  }
  return views;
}

bool Mirror::trace(LightPath& path, int max_bounces) const {
  constexpr float kGrazingCosine = 0.02f;  // The differentials are divided by the cosine, and blow up below this.
  while (const auto hit = rays_.cast(path.origin, path.direction)) {
    const Vec3i& face = mesh_->faces[hit->face];
    const Vec3 face_normal = mesh_->area_vector(face).normalized();
    const float cosine = face_normal.dot(path.direction);
    if (path.bounces >= max_bounces || cosine > -kGrazingCosine) return false;

    // The ray moves to the hit, and its neighbours, which the differentials describe, slide into the face's plane.
    path.origin += hit->distance * path.direction + kBounceLift * face_normal;
    path.origin_jacobian += hit->distance * path.direction_jacobian;
    path.origin_jacobian -= path.direction * (face_normal.transpose() * path.origin_jacobian / cosine);

    Vec3 smooth_normal = Vec3::Zero();
    for (int i = 0; i < 3; ++i) smooth_normal += hit->weights[i] * normals_[face[i]];
    path.reflect(smooth_normal.normalized(), curvature(hit->face) * path.origin_jacobian);
  }
  return true;
}

Probe Mirror::probe(const Scene& scene, int vertex, const Vec3& direction, std::span<const float> offsets) const {
  constexpr float kHorizonCosine = -0.1f;  // Directions further below the tangent plane are blocked without a test.
  constexpr float kMinViewCosine = 0.15f;  // Views that graze the surface more than this are left out.
  const Vec3& point = mesh_->vertices[vertex];
  Probe probe;
  probe.world_from_cone = frame_about(direction);
  probe.parallax = scene.placement.inverse_radius * point;

  // The visibility map is traced from one scene unit above the vertex.
  const Vec3 lifted = point + normals_[vertex];
  for (unsigned cell = 0; cell < visibility_directions().size(); ++cell) {
    const Vec3& ray = visibility_directions()[cell];
    if (!scene.inter_reflections || (ray.dot(direction) > kHorizonCosine && !rays_.is_blocked(lifted, ray))) {
      probe.open[cell / 32] |= 1U << (cell % 32);
    }
  }

  // A probe has room for only some views, so those that face the point most squarely come first. Their rays have the
  // most negative cosine with the direction.
  std::array<std::pair<float, const View*>, kMaxPhotos> by_cosine{};
  int count = 0;
  for (ViewSet views = views_that_see(scene, point, direction, kMinViewCosine); views != 0; views &= views - 1) {
    const View& view = scene.views[std::countr_zero(views)];
    by_cosine[count++] = {(point - view.viewpoint.center_m).normalized().dot(direction), &view};
  }
  std::sort(by_cosine.begin(), by_cosine.begin() + count);

  probe.view_count = std::min(count, kMaxViewSamples);
  for (int i = 0; i < probe.view_count; ++i) {
    const View& view = *by_cosine[i].second;
    Probe::ViewSample& sample = probe.view_samples[i];
    sample.ray = (point - view.viewpoint.center_m).normalized();
    sample.ceiling = view.ceiling;
    for (std::size_t depth = 0; depth < offsets.size(); ++depth) {
      const Vec3 projected = view.viewpoint.project_unclipped(point + offsets[depth] * direction);
      sample.tones[depth] = bilinear(view.tones, projected.x(), projected.y());
    }
  }
  return probe;
}

Probe Mirror::probe(const Scene& scene, int vertex) const {
  return probe(scene, vertex, normals_[vertex], std::array{0.0f});
}

}  // namespace vrecon::specular
