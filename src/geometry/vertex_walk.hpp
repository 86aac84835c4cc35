#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Steps along edges from the vertex `v` for as long as that leads nearer to a point. Unlike a search through space, it
/// does not jump to the other side of a thin part.
inline int walk_toward(const Mesh& mesh, const Adjacency& adjacency, int v, const Vec3& point) {
  float least = (mesh.vertices[v] - point).squaredNorm();
  for (int last = -1; last != v;) {
    for (const int n : adjacency.of(last = v)) {
      const float distance2 = (mesh.vertices[n] - point).squaredNorm();
      v = distance2 < least ? n : v;
      least = distance2 < least ? distance2 : least;
    }
  }
  return v;
}

}  // namespace vrecon
