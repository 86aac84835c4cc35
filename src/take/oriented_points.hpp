#pragma once

#include <nanoflann.hpp>
#include <span>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// A k-d tree over points with normals. A point that faces another way counts as further off, so that a search does not
/// land on the far side of a limb, or on the body that the limb is passing.
class OrientedPoints {
 public:
  /// There must be at least one point.
  OrientedPoints(std::span<const Vec3> points_m, std::span<const Vec3> normals)
      : keys_(keys_of(points_m, normals)), tree_(6, keys_) {}

  int nearest(const Vec3& point_m, const Vec3& normal) const {
    Eigen::Index index = 0;
    float distance2 = 0;
    tree_.query(key_of(point_m, normal).data(), 1, &index, &distance2);
    return int(index);
  }

 private:
  using Keys = Eigen::Matrix<float, Eigen::Dynamic, 6, Eigen::RowMajor>;

  static Eigen::RowVector<float, 6> key_of(const Vec3& point_m, const Vec3& normal) {
    constexpr float kNormalWorthM = 0.03f;  // Normals that differ by a unit vector count as this much distance.
    return (Eigen::RowVector<float, 6>() << point_m.transpose(), kNormalWorthM * normal.transpose()).finished();
  }

  static Keys keys_of(std::span<const Vec3> points_m, std::span<const Vec3> normals) {
    Keys keys(points_m.size(), 6);
    for (int i = 0; i < keys.rows(); ++i) keys.row(i) = key_of(points_m[i], normals[i]);
    return keys;
  }

  Keys keys_;
  nanoflann::KDTreeEigenMatrixAdaptor<Keys, 6, nanoflann::metric_L2_Simple> tree_;
};

}  // namespace vrecon
