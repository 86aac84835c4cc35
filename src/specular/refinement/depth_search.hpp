#pragma once

#include "specular/refinement/vertex_targets.hpp"
#include "specular/rendering/mirror.hpp"

/// The depth search finds how far each vertex is from the true surface. A point off that surface projects to different
/// parts of the object in each photo, so that no normal explains all its colours. For a vertex with direction d, the
/// cost of an offset t along d is
///
///     C(t) = min over normals n of (cost(t, n) + kTiltCost * (1 - n . d))  -  the cost by chance
///
/// where cost(t, n) is that of ScoreNormals, and the cost by chance is what the same colours would cost if each
/// view had a random normal of its own. So C is a likelihood ratio, which does not reward a depth merely because the
/// photos are plain there. C is capped at 0 and averaged over neighbouring vertices, as cost volumes
/// are in stereo matching, and the vertex takes the offset that minimises C(t) + kMoveCost * |t|.
namespace vrecon::specular {

/// Returns the best offset and normal of each vertex, with the confidence in each. The offsets run along `directions`,
/// from a little outside the mesh to about `max_depth` scene units inside it. A vertex whose entry in `settled` is not
/// 0 is not searched, and is asked to stay as it is.
std::vector<VertexTarget> search_depths(const SolverState& state, const Mirror& mirror,
                                        std::span<const Vec3> directions, float max_depth,
                                        std::span<const std::uint8_t> settled);

}  // namespace vrecon::specular
