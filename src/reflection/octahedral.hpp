#pragma once

#include <cmath>
#include <vrecon/core/types.hpp>

/// The octahedral map unfolds the sphere of directions into the square from -1 to 1, with +Z in the middle and -Z in
/// the corners. Unlike an equirectangular map, it can be looked up without trigonometry.
namespace vrecon::specular {

/// Mirrors a point in the edge of the diamond |x| + |y| = 1, which separates the upper hemisphere from the lower.
VRECON_HOST_DEVICE inline Vec2 fold_over(const Vec2& p) {
  return {copysignf(1 - fabsf(p.y()), p.x()), copysignf(1 - fabsf(p.x()), p.y())};
}

/// Returns the point of the square that stands for a direction, which may have any length.
VRECON_HOST_DEVICE inline Vec2 to_octahedral(const Vec3& direction) {
  const Vec2 p = direction.head<2>() / (fabsf(direction.x()) + fabsf(direction.y()) + fabsf(direction.z()));
  return direction.z() < 0 ? fold_over(p) : p;
}

/// Returns the unit direction that a point of the square stands for.
VRECON_HOST_DEVICE inline Vec3 from_octahedral(const Vec2& p) {
  const float z = 1 - fabsf(p.x()) - fabsf(p.y());
  const Vec2 xy = z < 0 ? fold_over(p) : p;
  return Vec3(xy.x(), xy.y(), z).normalized();
}

inline Eigen::Matrix<float, 2, 3> octahedral_jacobian(const Vec3& direction) {
  const Vec3 signs = direction.unaryExpr([](float x) { return copysignf(1, x); });
  const float inverse_l1_norm = 1 / signs.dot(direction);
  Eigen::Matrix<float, 2, 3> jacobian = inverse_l1_norm * (Eigen::Matrix<float, 2, 3>::Identity() -
                                                           inverse_l1_norm * direction.head<2>() * signs.transpose());
  // In the lower hemisphere fold_over() swaps x and y, which swaps the Jacobian's rows.
  if (direction.z() < 0) jacobian = (-signs.x() * signs.y() * jacobian.colwise().reverse()).eval();
  return jacobian;
}

/// Returns the row-major index of the cell that holds a point of the square, in a grid of `side` x `side` cells.
VRECON_HOST_DEVICE inline int octahedral_cell(const Vec2& p, int side) {
  const float half = 0.5f * float(side);
  const auto last = float(side - 1);
  const int row = int(clamp(p.y() * half + half, 0, last));
  const int column = int(clamp(p.x() * half + half, 0, last));
  return row * side + column;
}

/// Returns the unit direction through the centre of a cell of that grid.
inline Vec3 cell_direction(int cell, int side) {
  const Eigen::Vector2i column_and_row(cell % side, cell / side);
  return from_octahedral((2 * column_and_row.cast<float>() + Vec2::Ones()) / float(side) - Vec2::Ones());
}

}  // namespace vrecon::specular
