#include "synth/outer_surface.hpp"

namespace vrecon {
namespace {

/// Spread evenly, in an order in which neighbours point far apart.
const std::array<Vec3, 24>& escape_directions() {
  static const auto directions = [] {
    std::array<Vec3, 24> result;
    for (int i = 0; i < 24; ++i) {
      const float y = 1 - 1.6f * (float(i) + 0.5f) / 24, angle = float(i) * kPi * (3 - std::sqrt(5.0f)),
                  level = std::sqrt(1 - y * y);
      result[(i * 7) % 24] = {level * std::cos(angle), y, level * std::sin(angle)};
    }
    return result;
  }();
  return directions;
}

}  // namespace

bool is_outside(const RayScene& scene, const Vec3& point_m) {
  int escaped = 0;
  for (const Vec3& direction : escape_directions()) {
    if (!scene.is_blocked(point_m, direction, 2e-5f) && ++escaped == 2) return true;
  }
  return false;
}

Mesh outer_surface(const Mesh& mesh, const RayScene& scene) {
  const std::vector<Vec3> normals = vertex_normals(mesh);
  std::vector<std::uint8_t> open(mesh.vertices.size()), keep;
  for (std::size_t v = 0; v < open.size(); ++v) {
    // Sheets may face either way, so both sides count.
    const Vec3 step = 3e-4f * normals[v];
    open[v] = is_outside(scene, mesh.vertices[v] + step) || is_outside(scene, mesh.vertices[v] - step) ? 1 : 0;
  }
  keep.reserve(mesh.faces.size());
  for (const Vec3i& face : mesh.faces) keep.push_back(open[face[0]] | open[face[1]] | open[face[2]]);
  return select_faces(mesh, keep);
}

}  // namespace vrecon
