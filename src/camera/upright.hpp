#pragma once

#include <vrecon/core/types.hpp>

namespace vrecon {

/// Returns the rotation that takes `up` to +Y, and takes `right` as near to +X as it then can. Neither needs to have a
/// length of 1. If `right` is within about 25 degrees of the vertical, the world's +Z sets the heading instead.
/// Throws an Error if `up` has no direction.
Eigen::Matrix3f upright_from_world(const Vec3& up, const Vec3& right = Vec3::UnitX());

}  // namespace vrecon
