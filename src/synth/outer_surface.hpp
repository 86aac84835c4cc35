#pragma once

#include "rays/ray_scene.hpp"

namespace vrecon {

/// Tells whether a point is out in the open, by casting 24 rays, none of them steeply downward (-Y). Two must escape.
/// Unlike counting crossings, this copes with open garments and with parts that cut through each other.
bool is_outside(const RayScene& scene, const Vec3& point_m);

/// Returns the faces of `mesh` that can be seen from outside, as a perfect scanner would. `scene` must hold `mesh`.
Mesh outer_surface(const Mesh& mesh, const RayScene& scene);

}  // namespace vrecon
