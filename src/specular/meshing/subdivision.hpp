#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon::specular {

/// Face f of a mesh becomes this many consecutive faces of the finer one.
inline constexpr int kFacesPerSubdivision = 4;

/// Splits each face of a closed, manifold mesh in four. The old vertices stay where they are. Each new one lies halfway
/// along the cubic curve that meets the normals at its edge's ends at right angles, so that round shapes stay round.
Mesh subdivide(const Mesh& mesh);

}  // namespace vrecon::specular
