#include "synth/outer_surface.hpp"

#include "geometry/fibonacci.hpp"

namespace vrecon {
namespace {

constexpr int kRays = 24;

// A point is outside if this many rays escape. A single one may have slipped through a crack in a garment.
constexpr int kMinEscaped = 2;

// Rays ignore hits that are nearer than this.
constexpr float kRayStartM = 2e-5f;

/// Lays a Fibonacci spiral over the sphere, from y = 1 down to y = -0.6.
std::array<Vec3, kRays> make_ray_directions() {
  constexpr float kLowestY = -0.6f;
  // Directions are stored in a scattered order, so that the first few already point far apart and the test ends early.
  constexpr int kScatterStep = 7;

  std::array<Vec3, kRays> directions;
  for (int i = 0; i < kRays; ++i) {
    const Vec3 about_z = fibonacci_direction(i, kRays, kLowestY);
    directions[(i * kScatterStep) % kRays] = {about_z.x(), about_z.z(), about_z.y()};
  }
  return directions;
}

}  // namespace

bool is_outside(const RayScene& scene, const Vec3& point_m) {
  static const std::array<Vec3, kRays> directions = make_ray_directions();
  int escaped = 0;
  for (const Vec3& direction : directions) {
    if (!scene.is_blocked(point_m, direction, kRayStartM)) ++escaped;
    if (escaped == kMinEscaped) return true;
  }
  return false;
}

Mesh outer_surface(const Mesh& mesh, const RayScene& scene) {
  // A vertex is tested this far off the surface, on both sides, because a sheet may face either way.
  constexpr float kOffsetM = 3e-4f;

  const std::vector<Vec3> normals = vertex_normals(mesh);
  std::vector<std::uint8_t> exposed(mesh.vertices.size());
  for (std::size_t v = 0; v < exposed.size(); ++v) {
    const Vec3 offset_m = kOffsetM * normals[v];
    exposed[v] =
        is_outside(scene, mesh.vertices[v] + offset_m) || is_outside(scene, mesh.vertices[v] - offset_m) ? 1 : 0;
  }
  std::vector<std::uint8_t> keep;
  keep.reserve(mesh.faces.size());
  for (const Vec3i& face : mesh.faces) keep.push_back(exposed[face[0]] | exposed[face[1]] | exposed[face[2]]);
  return select_faces(mesh, keep);
}

}  // namespace vrecon
