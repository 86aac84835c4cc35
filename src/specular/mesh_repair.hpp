#pragma once

#include <vrecon/geometry/mesh.hpp>

/// These take and return closed, manifold meshes.
namespace vrecon::specular {

/// Splits each face in four. The new vertices lie on the curve that the normals at the edge's ends describe.
Mesh subdivide(const Mesh& mesh);

/// Leaves a mesh that does not intersect itself. Small folds are smoothed out; where parts have truly passed through
/// each other the solid is meshed anew, with edges of about `edge`, and its topology may change.
void untangle(Mesh& mesh, float edge);

}  // namespace vrecon::specular
