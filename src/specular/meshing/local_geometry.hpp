#pragma once

#include <algorithm>
#include <vrecon/geometry/mesh.hpp>

/// Small facts about one normal, face or edge of a mesh, which several solvers need.
namespace vrecon::specular {

/// Returns a rotation whose columns are two tangents and the unit normal. A "tilt" of a normal, anywhere in this
/// folder, is its change along one of these two tangents.
inline Eigen::Matrix3f frame_about(const Vec3& normal) {
  Eigen::Matrix3f frame;
  frame.col(0) = normal.unitOrthogonal();
  frame.col(1) = normal.cross(frame.col(0));
  frame.col(2) = normal;
  return frame;
}

/// Returns the edge that lies opposite a corner of a face, directed anticlockwise.
inline Vec3 opposite_edge(const Mesh& mesh, const Vec3i& face, int corner) {
  return mesh.vertices[face[(corner + 2) % 3]] - mesh.vertices[face[(corner + 1) % 3]];
}

/// Returns a matrix whose column i is the gradient, within the face, of the barycentric coordinate of corner i.
inline Eigen::Matrix3f barycentric_gradients(const Mesh& mesh, const Vec3i& face) {
  const Vec3 area = mesh.area_vector(face);
  const Vec3 normal_over_twice_area = area / (2 * area.squaredNorm() + 1e-12f);
  Eigen::Matrix3f gradients;
  for (int i = 0; i < 3; ++i) gradients.col(i) = normal_over_twice_area.cross(opposite_edge(mesh, face, i));
  return gradients;
}

/// Returns the index in `adjacency.neighbours` of the directed edge between two vertices, which must exist. It lets
/// a plain array hold one value for each half-edge.
inline int half_edge_index(const Adjacency& adjacency, int from, int to) {
  const std::span<const int> neighbours = adjacency.of(from);
  return adjacency.starts[from] + int(std::ranges::find(neighbours, to) - neighbours.begin());
}

}  // namespace vrecon::specular
