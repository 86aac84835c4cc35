#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

/// Random furniture, for teaching PersonNet what is not a person. Each piece stands on y = 0 about the origin, and its
/// front faces +Z.
namespace vrecon {

/// Returns a chair, an office chair, a stool, an armchair or a sofa, with a place to sit at this height over the
/// origin.
Mesh make_seat(float height_m, Random& random);

Mesh make_table(const Vec3& size_m, Random& random);

/// Returns a bed that is long in z, with its mattress at this height.
Mesh make_bed(float height_m, Random& random);

/// Returns something small: a box, a bag, a bottle, a ball or a screen.
Mesh make_clutter(float size_m, Random& random);

/// Returns something that stands or hangs at a wall behind it, such as shelves, a wardrobe, a curtain or a door.
Mesh make_wall_piece(Random& random);

/// Returns something that hangs from a ceiling at y = 0.
Mesh make_ceiling_piece(Random& random);

/// Returns any piece that can stand free. Those that are most like a person, such as coat stands and plants, come
/// often.
Mesh make_furniture(Random& random);

/// Makes a superellipsoid about the origin, with these half-sizes. `squareness` is its exponent: 2 gives an ellipsoid,
/// and 10 nearly a box.
Mesh make_rounded_box(const Vec3& half_m, float squareness = 2);

/// Makes a random thing to hold, without colours: a ball, a box, a board or a stick.
Mesh make_prop(Random& random);

}  // namespace vrecon
