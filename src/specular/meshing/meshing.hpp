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

/// Face f of a mesh becomes this many consecutive faces of the finer one.
inline constexpr int kFacesPerSubdivision = 4;

/// Splits each face of a closed, manifold mesh in four. The old vertices stay where they are. Each new one lies halfway
/// along the cubic curve that meets the normals at its edge's ends at right angles, so that round shapes stay round.
Mesh subdivide(const Mesh& mesh);

/// When a solid is meshed, its parts with less than this share of the whole volume are dropped as debris.
inline constexpr float kMinPartVolumeShare = 1e-3f;

/// Removes the self-intersections of a closed, manifold mesh, or throws if it cannot. Small folds are smoothed out.
/// Where parts have truly passed through each other, the solid is meshed anew with edges of about `edge_length`, and
/// its topology may change.
void untangle(Mesh& mesh, float edge_length);

}  // namespace vrecon::specular
