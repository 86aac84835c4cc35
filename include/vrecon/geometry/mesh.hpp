#pragma once

#include <span>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Triangles over shared vertices, in metres. Faces run anticlockwise seen from outside.
struct Mesh {
  std::vector<Vec3> vertices;
  std::vector<Vec3i> faces;
  std::vector<Rgb> colors;        ///< One per vertex, or none.
  std::vector<float> confidence;  ///< One per vertex, or none: 1 where a camera measured it, 0 where it is inferred.

  /// Points out of the face; its length is the face's area.
  Vec3 area_vector(const Vec3i& face) const {
    return 0.5f * (vertices[face[1]] - vertices[face[0]]).cross(vertices[face[2]] - vertices[face[0]]);
  }
};

Box bounds(const Mesh& mesh);
double area_m2(const Mesh& mesh);
double volume_m3(const Mesh& mesh);  ///< Of a closed mesh; negative if its faces point inward.
std::vector<Vec3> vertex_normals(const Mesh& mesh);

/// Edges that are not shared by exactly two faces running in opposite directions. 0 for a closed, oriented mesh.
std::int64_t count_open_edges(const Mesh& mesh);

/// Adds `part` to `mesh`. Both must have the same per-vertex attributes, unless `mesh` is empty.
void append(Mesh& mesh, const Mesh& part);

/// The faces whose entry in `keep` is not 0, and the vertices they use.
Mesh select_faces(const Mesh& mesh, std::span<const std::uint8_t> keep);

/// For each vertex, the vertex that follows it in each of its faces. On a closed mesh that is every neighbour, once.
struct Adjacency {
  std::vector<int> starts;  ///< Vertex v's neighbours are neighbours[starts[v]] up to neighbours[starts[v + 1]].
  std::vector<int> neighbours;

  explicit Adjacency(const Mesh& mesh);
  std::span<const int> of(std::int64_t v) const {
    return {neighbours.data() + starts[v], neighbours.data() + starts[v + 1]};
  }
};

}  // namespace vrecon
