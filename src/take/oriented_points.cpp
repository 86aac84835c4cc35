#include "take/oriented_points.hpp"

#include <nanoflann.hpp>

namespace vrecon {
namespace {

using SearchKeys = Eigen::Matrix<float, Eigen::Dynamic, 6, Eigen::RowMajor>;

Eigen::RowVector<float, 6> search_key(const Vec3& point_m, const Vec3& normal) {
  constexpr float kNormalWorthM = 0.03f;  // Normals that differ by a unit vector count as this much distance.
  return (Eigen::RowVector<float, 6>() << point_m.transpose(), kNormalWorthM * normal.transpose()).finished();
}

}  // namespace

struct OrientedPoints::Tree {
  SearchKeys keys;
  nanoflann::KDTreeEigenMatrixAdaptor<SearchKeys, 6, nanoflann::metric_L2_Simple> index;

  explicit Tree(SearchKeys given) : keys(std::move(given)), index(6, keys) {}
};

OrientedPoints::OrientedPoints(std::span<const Vec3> points_m, std::span<const Vec3> normals) {
  SearchKeys keys(points_m.size(), 6);
  for (int i = 0; i < keys.rows(); ++i) keys.row(i) = search_key(points_m[i], normals[i]);
  tree_ = std::make_unique<Tree>(std::move(keys));
}

OrientedPoints::~OrientedPoints() = default;

int OrientedPoints::nearest(const Vec3& point_m, const Vec3& normal) const {
  Eigen::Index index = 0;
  float distance2 = 0;
  tree_->index.query(search_key(point_m, normal).data(), 1, &index, &distance2);
  return int(index);
}

}  // namespace vrecon
