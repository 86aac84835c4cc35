#pragma once

#include "rays/ray_scene.hpp"

namespace vrecon {

/// Whether a point is out in the open: at least 2 of 24 rays escape, none of them steeply downward (-Y).
/// Unlike counting crossings, this copes with open garments and with parts that cut through each other.
bool is_outside(const RayScene& scene, const Vec3& point_m);

/// The faces of `mesh` that can be seen from outside: what a perfect scanner would return.
Mesh outer_surface(const Mesh& mesh, const RayScene& scene);

}  // namespace vrecon
