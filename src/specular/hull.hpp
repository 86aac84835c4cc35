#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "specular/scene.hpp"

namespace vrecon::specular {

/// The visual hull: all that lies inside every mask, less the scene's margin. Throws if that is nothing.
Mesh carve_hull(const Scene& scene, float voxel);

/// Throws, naming a photo, if the hull leaves much of a mask empty: that mask or another, or a pose, is then wrong.
void check_hull(const Scene& scene, const Mesh& hull);

/// Moves the vertices that lie outside the hull onto it.
void keep_inside_hull(const Scene& scene, Mesh& mesh);

}  // namespace vrecon::specular
