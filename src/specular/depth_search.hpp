#pragma once

#include "specular/mirror.hpp"
#include "specular/vertex_targets.hpp"

namespace vrecon::specular {

/// Tries each vertex at offsets down to `reach` along its direction, and at each of them all likely normals. A point
/// off the true surface shows different places in each photo, so that no normal explains them all.
std::vector<VertexTarget> search_depths(const Scene& scene, const Environment& environment, const Mirror& mirror,
                                        std::span<const Vec3> directions, float reach);

}  // namespace vrecon::specular
