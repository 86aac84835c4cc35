#pragma once

#include "specular/mirror.hpp"
#include "specular/vertex_targets.hpp"

/// The parts that the variants after Oxholm and Nishino have in place of Godard et al.'s (docs/mirror-method.md).
namespace vrecon::specular {

/// As representative_normals, from a Gaussian on log intensity that knows nothing of inter-reflections.
std::vector<VertexTarget> gaussian_normals(const Scene& scene, const Environment& environment, const Mirror& mirror);

/// Moves the vertices, none by more than `limit`, so that edges lie across the wished normals, and faces and edges are
/// of equal size. With `along_normals`, each moves only along its own.
void fit_with_priors(Mesh& mesh, std::span<const VertexTarget> wishes, bool along_normals, float limit);

/// Moves and scales the mesh so that its bounds have the centre and the diagonal of `box`.
void recenter_and_rescale(Mesh& mesh, const Box& box);

}  // namespace vrecon::specular
