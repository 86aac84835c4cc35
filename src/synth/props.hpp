#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

namespace vrecon {

/// A closed solid about the origin with these half-sizes: an ellipsoid at `squareness` 2, nearly a box at 10.
Mesh make_rounded_box(const Vec3& half_m, float squareness = 2);

/// Something to hold, without colours: a ball, a box, a board or a stick.
Mesh make_prop(Random& random);

}  // namespace vrecon
