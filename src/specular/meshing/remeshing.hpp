#pragma once

#include <vrecon/geometry/mesh.hpp>

/// Wrappers of CGAL, which is slow to compile and so is included in only one file.
namespace vrecon::specular {

/// Remeshes a closed mesh isotropically, to edges of about `edge_length`. Each pass also smooths it a little. Vertices
/// that are close in space get close indices. Colours and confidence are not kept. Throws if the mesh is not manifold.
Mesh remesh(const Mesh& mesh, float edge_length, int passes = 1);

/// Returns the sorted indices of the faces that have no area, or that cut or touch another face other than at the
/// vertices and edges that they share.
std::vector<int> find_self_intersections(const Mesh& mesh);

}  // namespace vrecon::specular
