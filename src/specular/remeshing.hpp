#pragma once

#include <vrecon/geometry/mesh.hpp>

/// These take and return closed, manifold meshes. They keep no colours or confidence.
namespace vrecon::specular {

/// Evens the triangles out to edges of about this length, and numbers neighbours alike. Each pass smooths a little.
Mesh remesh(const Mesh& mesh, float edge, int passes = 1);

/// The faces that cut or touch a face other than at shared vertices and edges, or that have no area.
std::vector<int> find_self_intersections(const Mesh& mesh);

}  // namespace vrecon::specular
