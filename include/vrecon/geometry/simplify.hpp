#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

inline constexpr int kLeastFaces = 100;

/// A simplified mesh, and how it relates to the original.
struct Simplified {
  Mesh mesh;
  std::vector<int> sources;  ///< For each of its vertices, the index of the original vertex that it comes from.
};

/// Returns a mesh of at most `faces` faces, by collapsing the edges with the least quadric error (Garland and Heckbert
/// 1997). A closed manifold stays one, though a part as thin as the new edges are long may come apart. No part turns
/// inside out. Colours and confidence are averaged over the area around each new vertex. Throws a FrameError if the
/// surface has too many parts or holes for so few faces.
///
/// `weights` may have one for each face, such as head_weights() gives. A region of weight 4 then keeps four times as
/// many faces for its area as one of weight 1.
Simplified simplify(const Mesh& mesh, int faces, std::span<const float> weights = {});

/// Throws an Error if `faces` is below kLeastFaces.
void check_face_count(int faces);

}  // namespace vrecon
