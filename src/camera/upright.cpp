#include "camera/upright.hpp"

#include <vrecon/core/error.hpp>

namespace vrecon {

Eigen::Matrix3f upright_from_world(const Vec3& up, const Vec3& right) {
  constexpr float kNearlyVerticalCosine = 0.9f;
  if (!(up.norm() > 0) || !up.allFinite()) throw Error("up has no direction; expected a vector such as (0, 1, 0)");
  const Vec3 y = up.normalized();
  Vec3 z = right.cross(y);
  if (!(std::abs(y.dot(right)) < kNearlyVerticalCosine * right.norm())) {
    const bool is_z_vertical = std::abs(y.z()) >= kNearlyVerticalCosine;
    z = is_z_vertical ? Vec3::UnitX().cross(y) : Vec3(Vec3::UnitZ() - y.z() * y);
  }
  z.normalize();
  Eigen::Matrix3f rotation;
  rotation << y.cross(z).transpose(), y.transpose(), z.transpose();
  return rotation;
}

}  // namespace vrecon
