#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon::specular {

/// When a solid is meshed, its parts with less than this share of the whole volume are dropped as debris.
inline constexpr float kMinPartVolumeShare = 1e-3f;

/// Removes the self-intersections of a closed, manifold mesh, or throws if it cannot. Small folds are smoothed out.
/// Where parts have truly passed through each other, the solid is meshed anew with edges of about `edge_length`, and
/// its topology may change.
void untangle(Mesh& mesh, float edge_length);

}  // namespace vrecon::specular
