#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

inline constexpr int kLeastFaces = 100;

struct Simplified {
  Mesh mesh;
  std::vector<int> sources;  ///< For each vertex, the one of the original mesh that it began as.
};

/// A mesh of at most `faces` faces, as near to `mesh` as they allow. A closed manifold stays one, though a part as thin
/// as the new edges are long may come apart. No part turns inside out. Colours and confidence are averaged over what
/// each vertex stands for.
Simplified simplify(const Mesh& mesh, int faces);

/// Throws below kLeastFaces.
void check_face_count(int faces);

}  // namespace vrecon
