#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Half-edge 3 f + i runs from corner i of face f to the next corner.
struct HalfEdges {
  std::vector<int> twins;            ///< The one that runs the other way, or -1. Where several do, any of them.
  std::vector<int> starts, leaving;  ///< As in Adjacency: those that leave each vertex.

  explicit HalfEdges(const Mesh& mesh);

  static int next(int edge) { return edge % 3 == 2 ? edge - 2 : edge + 1; }
  std::span<const int> from(std::int64_t v) const {
    return {leaving.data() + starts[v], leaving.data() + starts[v + 1]};
  }
};

inline int tail_of(const Mesh& mesh, int edge) { return mesh.faces[edge / 3][edge % 3]; }
inline int head_of(const Mesh& mesh, int edge) { return tail_of(mesh, HalfEdges::next(edge)); }

/// Undoes what collapsing edges does to a manifold: drops faces that lie back to back, and parts sheets that share an
/// edge or a vertex. Returns, for each new vertex, the old one. Unused vertices are dropped, and so are all attributes.
std::vector<int> make_manifold(Mesh& mesh);

}  // namespace vrecon
