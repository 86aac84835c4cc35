#pragma once

#include "specular/refinement/photometry.hpp"

/// A vertex's confidence is the product of two things: that the photos agree with its normal, and that its depth is
/// determined. The first does not imply the second, since a flat mirror looks the same at any depth.
///
/// Depth is known directly on a contour that reaches its outline, and on a curved part whose reflections match, where
/// a wrong depth would show other normals. From there it is carried across the surface by integrating the normals. So
/// the uncertainty of a vertex's depth is the length of its shortest path from such a place, along edges that are short
/// where the photos agree, and long where they disagree, where they show only plain surroundings, or where the surface
/// has an inside corner, past which a wall could be any height.
namespace vrecon::specular {

std::vector<FaceVote> vertex_votes(const Mesh& mesh, std::span<const FaceVote> votes);

/// Returns each vertex's confidence, from 0 to 1. `votes` are those of the mesh's faces.
std::vector<float> estimate_confidence(const Model& model, const Mesh& mesh, std::span<const FaceVote> votes,
                                       float edge_length);

}  // namespace vrecon::specular
