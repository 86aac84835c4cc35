#pragma once

#include <cmath>
#include <vrecon/core/types.hpp>

/// The sphere unfolded into the square from -1 to 1: +Z in the middle, -Z in the corners. No trigonometry is needed.
namespace vrecon::specular {

VRECON_HOST_DEVICE inline Vec2 fold_over(const Vec2& p) {
  return {copysignf(1 - fabsf(p.y()), p.x()), copysignf(1 - fabsf(p.x()), p.y())};
}

/// The direction may have any length.
VRECON_HOST_DEVICE inline Vec2 to_octahedral(const Vec3& direction) {
  const Vec2 p = direction.head<2>() / (fabsf(direction.x()) + fabsf(direction.y()) + fabsf(direction.z()));
  return direction.z() < 0 ? fold_over(p) : p;
}

VRECON_HOST_DEVICE inline Vec3 from_octahedral(const Vec2& p) {
  const float z = 1 - fabsf(p.x()) - fabsf(p.y());
  const Vec2 xy = z < 0 ? fold_over(p) : p;
  return Vec3(xy.x(), xy.y(), z).normalized();
}

/// The derivative of to_octahedral.
inline Eigen::Matrix<float, 2, 3> octahedral_slope(const Vec3& direction) {
  const Vec3 signs = direction.unaryExpr([](float x) { return copysignf(1, x); });
  const float share = 1 / signs.dot(direction);
  Eigen::Matrix<float, 2, 3> slope =
      share * (Eigen::Matrix<float, 2, 3>::Identity() - share * direction.head<2>() * signs.transpose());
  if (direction.z() < 0) slope = (-signs.x() * signs.y() * slope.colwise().reverse()).eval();
  return slope;
}

/// The cell, of `side` x `side`, that holds a point of the square.
VRECON_HOST_DEVICE inline int octahedral_cell(const Vec2& p, int side) {
  const float half = 0.5f * float(side), last = float(side - 1);
  return int(clamp(p.y() * half + half, 0, last)) * side + int(clamp(p.x() * half + half, 0, last));
}

inline Vec3 cell_direction(int cell, int side) {
  const Eigen::Vector2i place(cell % side, cell / side);
  return from_octahedral((2 * place.cast<float>() + Vec2::Ones()) / float(side) - Vec2::Ones());
}

}  // namespace vrecon::specular
