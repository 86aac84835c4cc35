#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Walks along edges from vertex `v` for as long as that leads nearer to `point`, and returns the vertex where it
/// stops. Unlike a search through space, it does not jump to the other side of a thin part.
inline int walk_toward(const Mesh& mesh, const Adjacency& adjacency, int v, const Vec3& point) {
  float least = (mesh.vertices[v] - point).squaredNorm();
  int previous = -1;
  while (v != previous) {
    previous = v;
    for (const int n : adjacency.of(previous)) {
      const float distance2 = (mesh.vertices[n] - point).squaredNorm();
      v = distance2 < least ? n : v;
      least = distance2 < least ? distance2 : least;
    }
  }
  return v;
}

}  // namespace vrecon
