#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/disjoint_sets.hpp"

namespace vrecon {

/// The half-edges of a mesh, which need not be a manifold. Half-edge 3 f + i runs from corner i of face f, its tail, to
/// the next corner, its head.
struct HalfEdges {
  /// The half-edge that runs the other way along each one, or -1. Where several do, they are paired off in any order.
  std::vector<int> twins;

  /// The half-edges that leave each vertex, laid out as in Adjacency.
  std::vector<int> starts, leaving;

  explicit HalfEdges(const Mesh& mesh);

  /// The next half-edge around the same face.
  static int next(int edge) { return edge % 3 == 2 ? edge - 2 : edge + 1; }

  /// The half-edges whose tail is vertex `v`.
  std::span<const int> from(std::int64_t v) const {
    return {leaving.data() + starts[v], leaving.data() + starts[v + 1]};
  }
};

inline int tail_of(const Mesh& mesh, int edge) { return mesh.faces[edge / 3][edge % 3]; }

inline int head_of(const Mesh& mesh, int edge) { return tail_of(mesh, HalfEdges::next(edge)); }

/// Repairs the damage that collapsing edges does to a manifold: it drops pairs of faces that lie back to back, and
/// separates sheets that share an edge or a vertex. Unused vertices are dropped, and so are colours and confidence.
/// Returns, for each new vertex, the index of the old one that it comes from.
std::vector<int> make_manifold(Mesh& mesh);

DisjointSets connected_parts(const Mesh& mesh);

/// Returns the same surface with no edge longer than `longest_m`, by longest-edge bisection. Vertices at one place
/// become one, and unused ones go. Confidence is interpolated, and colours are dropped. Throws an Error if that would
/// take more than a few million faces.
Mesh split_long_edges(const Mesh& mesh, float longest_m);

}  // namespace vrecon
