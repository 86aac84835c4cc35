#pragma once

#include <span>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// A triangle mesh whose faces share their vertices.
struct Mesh {
  std::vector<Vec3> vertices;  ///< The positions, in metres.
  std::vector<Vec3i> faces;    ///< Each face's three vertices, which run anticlockwise as seen from outside.
  std::vector<Rgb> colors;     ///< One for each vertex, or none at all.

  /// 1 at a vertex that a camera measured, and 0 at one that is inferred. One for each vertex, or none at all.
  std::vector<float> confidence;

  /// Returns the face's outward normal times its area.
  Vec3 area_vector(const Vec3i& face) const {
    return 0.5f * (vertices[face[1]] - vertices[face[0]]).cross(vertices[face[2]] - vertices[face[0]]);
  }
};

/// Returns the bounding box of the vertices.
Box bounds(const Mesh& mesh);

double area_m2(const Mesh& mesh);

/// Returns the volume that a closed mesh encloses, which is negative if its faces point inward.
double volume_m3(const Mesh& mesh);

/// Returns each vertex's unit normal: the mean of its faces' normals, weighted by their areas.
std::vector<Vec3> vertex_normals(const Mesh& mesh);

/// Counts the edges that are not shared by exactly two faces that run along them in opposite directions. A closed,
/// consistently oriented mesh has none.
std::int64_t count_open_edges(const Mesh& mesh);

/// Adds `part` to `mesh`. Both must have the same per-vertex attributes, unless `mesh` is empty.
void append(Mesh& mesh, const Mesh& part);

/// Returns the faces whose entry in `keep` is not 0, with the vertices that they use.
Mesh select_faces(const Mesh& mesh, std::span<const std::uint8_t> keep);

/// The neighbours of each vertex, in compressed sparse rows. A vertex lists the vertex that follows it in each of its
/// faces, which on a closed mesh gives every neighbour once.
struct Adjacency {
  std::vector<int> starts;      ///< The list of vertex v runs from starts[v] to just before starts[v + 1].
  std::vector<int> neighbours;  ///< The lists of all vertices, one after another.

  explicit Adjacency(const Mesh& mesh);

  /// Returns the neighbours of vertex `v`.
  std::span<const int> of(std::int64_t v) const {
    return {neighbours.data() + starts[v], neighbours.data() + starts[v + 1]};
  }
};

}  // namespace vrecon
