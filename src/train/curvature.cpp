#include "train/curvature.hpp"

#include <algorithm>

#include "geometry/triangle_tree.hpp"

namespace vrecon {
namespace {

/// Returns each vertex's angle defect, or 0 if it lies on a border.
std::vector<float> angle_defects(const Mesh& mesh) {
  std::vector<float> defects(mesh.vertices.size(), 2 * kPi);
  // The XOR of the other corners of each vertex's faces. Around an inner vertex each neighbour comes twice and cancels
  // itself, so it is 0 there and not on a border.
  std::vector<int> unpaired(mesh.vertices.size());
  for (const Vec3i& face : mesh.faces) {
    for (int i = 0; i < 3; ++i) {
      const int v = face[i], next = face[(i + 1) % 3], previous = face[(i + 2) % 3];
      const Vec3 a = mesh.vertices[next] - mesh.vertices[v];
      const Vec3 b = mesh.vertices[previous] - mesh.vertices[v];
      defects[v] -= std::atan2(a.cross(b).norm(), a.dot(b));
      unpaired[v] ^= next ^ previous;
    }
  }
  for (std::size_t v = 0; v < defects.size(); ++v) {
    if (unpaired[v] != 0) defects[v] = 0;
  }
  return defects;
}

}  // namespace

std::vector<float> gaussian_curvature(const Mesh& mesh, float radius_m) {
  const std::vector<Vec3>& vertices = mesh.vertices;
  const std::vector<float> defects = angle_defects(mesh);
  const Adjacency adjacency(mesh);
  std::vector<float> curvature(vertices.size());

  // A breadth-first search runs from each vertex. Marking what it visits with its start saves clearing the marks.
  std::vector<int> visited_from(vertices.size(), -1);
  std::vector<int> queue;
  for (int v = 0; v < std::ssize(vertices); ++v) {
    queue = {v};
    visited_from[v] = v;
    for (std::size_t i = 0; i < queue.size(); ++i) {
      curvature[v] += defects[queue[i]];
      for (const int next : adjacency.of(queue[i])) {
        if (visited_from[next] == v || (vertices[next] - vertices[v]).norm() > radius_m) continue;
        visited_from[next] = v;
        queue.push_back(next);
      }
    }
  }
  return curvature;
}

std::vector<bool> near_high_curvature(const Mesh& mesh, std::span<const Vec3> points_m) {
  constexpr float kRadiusM = 0.002f, kThresholdRad = 0.004f;
  const std::vector<float> curvature = gaussian_curvature(mesh, kRadiusM);
  const TriangleTree tree(mesh);
  std::vector<bool> high;
  for (const Vec3& point_m : points_m) {
    const Vec3i& face = mesh.faces.at(tree.closest(point_m).face);
    const int vertex = *std::ranges::min_element(face, {}, [&](int v) { return (mesh.vertices[v] - point_m).norm(); });
    high.push_back(std::abs(curvature[vertex]) > kThresholdRad);
  }
  return high;
}

}  // namespace vrecon
