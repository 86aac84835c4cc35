#include "train/curvature.hpp"

#include <algorithm>
#include <utility>

#include "geometry/triangle_tree.hpp"

namespace vrecon {

std::vector<float> gaussian_curvature(const Mesh& mesh, float radius_m) {
  const std::vector<Vec3>& at = mesh.vertices;
  std::vector<float> defects(at.size(), 2 * kPi), sums(at.size());
  std::vector<int> loose_ends(at.size());  // Around a closed fan, each neighbour comes twice and cancels itself.
  for (const Vec3i& face : mesh.faces) {
    for (int i = 0; i < 3; ++i) {
      const int v = face[i], next = face[(i + 1) % 3], last = face[(i + 2) % 3];
      const Vec3 a = at[next] - at[v], b = at[last] - at[v];
      defects[v] -= std::atan2(a.cross(b).norm(), a.dot(b));
      loose_ends[v] ^= next ^ last;
    }
  }
  const Adjacency adjacency(mesh);
  std::vector<int> reached_from(at.size(), -1), near;
  for (int v = 0; v < std::ssize(at); ++v) {
    near = {reached_from[v] = v};
    for (std::size_t i = 0; i < near.size(); ++i) {
      if (loose_ends[near[i]] == 0) sums[v] += defects[near[i]];
      for (const int next : adjacency.of(near[i])) {
        if ((at[next] - at[v]).norm() <= radius_m && std::exchange(reached_from[next], v) != v) near.push_back(next);
      }
    }
  }
  return sums;
}

std::vector<bool> near_high_curvature(const Mesh& mesh, std::span<const Vec3> points_m) {
  constexpr float kRadiusM = 0.002f, kThreshold = 0.004f;
  const std::vector<float> curvature = gaussian_curvature(mesh, kRadiusM);
  const TriangleTree tree(mesh);
  std::vector<bool> high;
  for (const Vec3& point_m : points_m) {
    const int vertex = *std::ranges::min_element(mesh.faces.at(tree.closest(point_m).face), {},
                                                 [&](int v) { return (mesh.vertices[v] - point_m).norm(); });
    high.push_back(std::abs(curvature[vertex]) > kThreshold);
  }
  return high;
}

}  // namespace vrecon
