#include "specular/rendering/mirror.hpp"

#include <algorithm>

namespace vrecon::specular {
namespace {

// Rays start this many scene units above the surface, so that they do not hit the faces around their origin.
constexpr float kShadowRayLift = 0.2f;
constexpr float kBounceLift = 0.1f * kShadowRayLift;

using VisibilityDirections = std::array<Vec3, kVisibilitySide * kVisibilitySide>;

const VisibilityDirections& visibility_directions() {
  static const VisibilityDirections directions = [] {
    VisibilityDirections result;
    for (int cell = 0; cell < std::ssize(result); ++cell) result[cell] = cell_direction(cell, kVisibilitySide);
    return result;
  }();
  return directions;
}

}  // namespace

Mirror::Mirror(const Mesh& mesh)
    : mesh_(&mesh), rays_(mesh, RayScene::Lifetime::kShort), normals_(vertex_normals(mesh)) {}

Eigen::Matrix3f Mirror::curvature(int face) const {
  const Vec3i& corners = mesh_->faces[face];
  Eigen::Matrix3f corner_normals;
  corner_normals << normals_[corners[0]], normals_[corners[1]], normals_[corners[2]];
  return corner_normals * barycentric_gradients(*mesh_, corners).transpose();
}

ViewSet Mirror::views_that_see(const SolverState& state, const Vec3& point, const Vec3& normal,
                               float min_cosine) const {
  ViewSet views = 0;
  for (std::size_t i = 0; i < state.views.of_object.size(); ++i) {
    const Viewpoint& viewpoint = state.views.of_object[i].viewpoint;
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

    path.advance(hit->distance, face_normal);
    path.origin += kBounceLift * face_normal;

    Vec3 smooth_normal = Vec3::Zero();
    for (int i = 0; i < 3; ++i) smooth_normal += hit->weights[i] * normals_[face[i]];
    path.reflect(smooth_normal.normalized(), curvature(hit->face) * path.origin_jacobian);
  }
  return true;
}

void Mirror::trace_visibility(const Vec3& origin, const Vec3& normal, Probe& probe) const {
  constexpr float kHorizonCosine = -0.1f;  // Directions further below the tangent plane are blocked without a test.
  // Every second cell of every second row is traced. The others are traced only if those beside them disagree.
  constexpr unsigned kSawOpen = 1, kSawBlocked = 2;
  std::array<std::array<unsigned, kVisibilitySide / 2>, kVisibilitySide / 2> coarse{};
  const auto decide = [&](int x, int y, unsigned seen_nearby) {
    const auto cell = unsigned(y * kVisibilitySide + x);
    const Vec3& ray = visibility_directions()[cell];
    if (ray.dot(normal) < kHorizonCosine) return 0U;
    const bool open = seen_nearby == kSawOpen || (seen_nearby != kSawBlocked && !rays_.is_blocked(origin, ray));
    if (open) probe.open[cell / 32] |= 1U << (cell % 32);
    return open ? kSawOpen : kSawBlocked;
  };
  for (int y = 0; y < kVisibilitySide; y += 2) {
    for (int x = 0; x < kVisibilitySide; x += 2) coarse[y / 2][x / 2] = decide(x, y, /*seen_nearby=*/0);
  }
  const auto after = [](int i) { return std::min(i + 1, kVisibilitySide - 1) / 2; };
  for (int y = 0; y < kVisibilitySide; ++y) {
    for (int x = 0; x < kVisibilitySide; ++x) {
      if (x % 2 == 0 && y % 2 == 0) continue;
      decide(x, y,
             coarse[y / 2][x / 2] | coarse[y / 2][after(x)] | coarse[after(y)][x / 2] | coarse[after(y)][after(x)]);
    }
  }
}

Probe Mirror::probe(const SolverState& state, const Vec3& point, const Vec3& on_surface, const Vec3& normal,
                    const Vec3& direction, std::span<const float> offsets) const {
  constexpr float kGrazingCosine = 0.15f;  // Views that graze the surface more than this are left out.
  Probe probe;
  probe.world_from_cone = frame_about(direction);
  probe.parallax = state.environment.placement.inverse_radius * point;
  if (const std::optional<Table>& table = state.environment.table) {
    probe.ground = {
        .up = table->up(), .from_eye = point - table->eye, .height = std::max(table->height_of(point), 0.0f)};
  }
  if (state.inter_reflections) {
    trace_visibility(on_surface + normal, direction, probe);  // The rays start one scene unit above the surface.
  } else {
    probe.open.fill(~0U);
  }

  // A probe has room for only some views, so those that face the point most squarely come first. Their rays have the
  // most negative cosine with the direction.
  std::array<std::pair<float, int>, kMaxPhotos> by_cosine{};
  int count = 0;
  for (ViewSet views = views_that_see(state, on_surface, direction, kGrazingCosine); views != 0; views &= views - 1) {
    const int index = std::countr_zero(views);
    by_cosine[count++] = {(point - state.views.of_object[index].viewpoint.center_m).normalized().dot(direction), index};
  }
  std::sort(by_cosine.begin(), by_cosine.begin() + count);

  probe.view_count = std::min(count, kMaxViewSamples);
  for (int i = 0; i < probe.view_count; ++i) {
    const MaskedView& view = state.views.of_object[by_cosine[i].second];
    const PhotoTones& tones = state.tones[by_cosine[i].second];
    Probe::ViewSample& sample = probe.view_samples[i];
    sample.ray = (point - view.viewpoint.center_m).normalized();
    sample.ceiling = tones.ceiling.head<3>();
    // The offsets are short, so they map linearly to the photo.
    const Vec3 projected = view.viewpoint.project_unclipped(point);
    const Vec3 step = projected - view.viewpoint.project_unclipped(point - direction);
    for (std::size_t depth = 0; depth < offsets.size(); ++depth) {
      const Vec3 at = projected + offsets[depth] * step;
      sample.tones[depth] = bilinear(tones.image, at.x(), at.y()).head<3>();
    }
  }
  return probe;
}

Probe Mirror::probe(const SolverState& state, int vertex) const {
  return probe(state, mesh_->vertices[vertex], mesh_->vertices[vertex], normals_[vertex], normals_[vertex],
               std::array{0.0f});
}

}  // namespace vrecon::specular
