#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

namespace vrecon {

/// Makes a superellipsoid about the origin, with these half-sizes. `squareness` is its exponent: 2 gives an ellipsoid,
/// and 10 nearly a box.
Mesh make_rounded_box(const Vec3& half_m, float squareness = 2);

/// Makes a random thing to hold, without colours: a ball, a box, a board or a stick.
Mesh make_prop(Random& random);

}  // namespace vrecon
