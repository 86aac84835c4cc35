#pragma once

#include <vrecon/core/types.hpp>

namespace vrecon::specular {

/// A ray with its differentials (Igehy, "Tracing Ray Differentials", 1999). The Jacobians are with respect to three
/// parameters of the caller's choice, such as a position in the photo or a change of the surface.
struct LightPath {
  Vec3 origin;
  Vec3 direction;
  Eigen::Matrix3f origin_jacobian = Eigen::Matrix3f::Zero();
  Eigen::Matrix3f direction_jacobian = Eigen::Matrix3f::Zero();
  int bounces = 0;

  /// Moves the ray to where it meets a plane with this normal. Its neighbours, which the differentials describe, slide
  /// into that plane.
  void advance(float distance, const Vec3& plane_normal) {
    origin += distance * direction;
    origin_jacobian += distance * direction_jacobian;
    origin_jacobian -= direction * (plane_normal.transpose() * origin_jacobian / plane_normal.dot(direction));
  }

  /// Reflects the ray at its origin about a unit normal, whose Jacobian is with respect to the same parameters.
  void reflect(const Vec3& normal, const Eigen::Matrix3f& normal_jacobian) {
    const float cosine = direction.dot(normal);
    const Eigen::RowVector3f cosine_jacobian =
        normal.transpose() * direction_jacobian + direction.transpose() * normal_jacobian;
    direction_jacobian -= 2 * (normal * cosine_jacobian + cosine * normal_jacobian);
    direction -= 2 * cosine * normal;
    ++bounces;
  }
};

}  // namespace vrecon::specular
