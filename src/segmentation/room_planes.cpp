#include "segmentation/room_planes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "core/random.hpp"
#include "core/statistics.hpp"

namespace vrecon {
namespace {

/// How far from its plane a measurement may lie.
float slack_m(const Vec3& point_m) { return 0.012f + 0.002f * square(point_m.z()); }
bool lies_on(const Plane& plane, const Vec3& point_m) { return plane.absDistance(point_m) < slack_m(point_m); }

Plane facing_origin(Plane plane) {
  if (plane.offset() < 0) plane.coeffs() *= -1;
  return plane;
}

/// Of planes through three points that lie near each other in the list, the one that most points lie on.
Plane best_guess(const std::vector<Vec3>& points_m, Random& random) {
  const int count = int(points_m.size());
  Plane best(Vec3::UnitZ(), 0);
  for (int trial = 0, most = 0; trial < 120; ++trial) {
    const int first = random.below(count);
    const auto near = [&] { return points_m[(first + 1 + random.below(1 + count / 8)) % count]; };
    const Vec3 second = near(), normal = (second - points_m[first]).cross(near() - points_m[first]);
    if (normal.norm() < 0.01f) continue;
    const Plane plane(normal.normalized(), points_m[first]);
    int support = 0;
    for (int i = 0; i < count; i += 1 + count / 500) support += int(lies_on(plane, points_m[i]));
    if (support > most) most = support, best = plane;
  }
  return best;
}

}  // namespace

Plane fit_plane(std::span<const Vec3> points_m, Plane guess, float reach_m) {
  for (int round = 0; round < 4; ++round) {
    Eigen::Matrix4d moments = Eigen::Matrix4d::Zero();
    std::vector<float> misses_m;
    for (const Vec3& point_m : points_m) {
      const float miss_m = guess.absDistance(point_m);
      if (miss_m > reach_m) continue;
      const Eigen::Vector4d p = point_m.cast<double>().homogeneous();
      moments += p * p.transpose() / std::pow(p.z(), 4);  // Noise grows with the square of depth.
      misses_m.push_back(miss_m);
    }
    if (misses_m.size() < 3) break;
    moments /= moments(3, 3);
    const Eigen::Vector3d mean = moments.col(3).head<3>();
    const Eigen::Matrix3d spread = moments.topLeftCorner<3, 3>() - mean * mean.transpose();
    guess = {Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>().computeDirect(spread).eigenvectors().col(0).cast<float>(),
             mean.cast<float>()};
    reach_m = std::min(reach_m, 0.003f + 5 * quantile(misses_m, 0.5f));
  }
  return facing_origin(guess);
}

std::vector<RoomPlane> find_room_planes(const Image<std::uint16_t>& depth, const Camera& camera) {
  constexpr float kLeastAreaM2 = 0.7f, kFarthestM = 8;
  const int step = 1 + int(std::sqrt(float(depth.pixels.size()) / 6000));
  std::vector<Vec3> all_m;
  for (int y = step / 2; y < depth.height; y += step) {
    for (int x = step / 2; x < depth.width; x += step) {
      const float z = float(depth(x, y)) * camera.depth_unit_m;
      if (z > 0 && z < kFarthestM) all_m.emplace_back(z * camera.depth.ray(float(x), float(y)));
    }
  }
  const float cell2 = square(float(step)) / (camera.depth.fx * camera.depth.fy);
  std::vector<RoomPlane> planes;
  std::vector<Vec3> left_m = all_m;
  Random random(1);
  for (int round = 0; round < 7 && left_m.size() > 60; ++round) {
    RoomPlane found{fit_plane(left_m, best_guess(left_m, random), 0.03f)};
    const Plane& plane = found.plane;
    std::vector<float> misses_m, depths_m;
    std::erase_if(left_m, [&](const Vec3& p) {
      if (!lies_on(plane, p)) return false;
      found.area_m2 += cell2 * square(p.z()) * std::min(p.z() / plane.offset(), 5.0f);
      misses_m.push_back(plane.absDistance(p));
      depths_m.push_back(p.z());
      return true;
    });
    const auto behind =
        std::ranges::count_if(all_m, [&](const Vec3& p) { return plane.signedDistance(p) < -3 * slack_m(p); });
    if (!(found.area_m2 > kLeastAreaM2) || plane.offset() < 0.15f || double(behind) > 0.15 * double(misses_m.size()))
      continue;
    found.noise_m = 1.48f * quantile(misses_m, 0.5f);
    found.reach_m = quantile(depths_m, 0.95f);
    planes.push_back(found);
  }
  return planes;
}

const RoomPlane* find_floor(std::span<const RoomPlane> planes, const Vec3& up) {
  const RoomPlane* floor = nullptr;
  for (const RoomPlane& plane : planes) {
    if (plane.plane.normal().dot(up) > 0.77f && (floor == nullptr || plane.area_m2 > floor->area_m2)) floor = &plane;
  }
  return floor;
}

std::optional<Plane> find_world_floor(const Rig& rig, std::span<const std::vector<RoomPlane>> planes) {
  const Vec3 up = up_direction(rig);
  Eigen::Vector4f sum = Eigen::Vector4f::Zero();
  for (std::size_t c = 0; c < planes.size(); ++c) {
    const Pose& pose = rig.cameras[c].world_from_depth;
    if (const RoomPlane* floor = find_floor(planes[c], pose.linear().transpose() * up)) {
      sum += floor->area_m2 * pose.inverse().matrix().transpose() * floor->plane.coeffs();
    }
  }
  if (sum.head<3>().isZero()) return std::nullopt;
  return Plane(sum.head<3>().normalized(), sum.w() / sum.head<3>().norm());
}

}  // namespace vrecon
