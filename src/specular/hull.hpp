#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "specular/scene.hpp"

namespace vrecon::specular {

/// Returns the visual hull, which is the solid that lies inside every mask once the scene's margin is taken off them,
/// and above the table if there is one. Throws if that solid is empty.
Mesh carve_hull(const Scene& scene, float voxel_size);

/// Throws if the hull leaves much of many masks empty, which means that a mask or a pose is wrong. The message
/// names the likeliest photo.
void check_hull(const Scene& scene, const Mesh& hull);

/// Moves the vertices that lie outside the visual hull onto it.
void keep_inside_hull(const Scene& scene, Mesh& mesh);

}  // namespace vrecon::specular
