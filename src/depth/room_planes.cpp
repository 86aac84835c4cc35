#include "depth/room_planes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "core/random.hpp"
#include "core/statistics.hpp"

namespace vrecon {
namespace {

float tolerance_m(const Vec3& point_m) { return 0.012f + 0.002f * square(point_m.z()); }
bool lies_on(const Plane& plane, const Vec3& point_m) { return plane.absDistance(point_m) < tolerance_m(point_m); }

/// Tries planes through three points that lie near each other in the list, and returns the one that most points lie on.
Plane find_best_hypothesis(const std::vector<Vec3>& points_m, Random& random) {
  constexpr int kTrials = 120, kJudgingPoints = 500, kBandsInImage = 8;
  constexpr float kLeastSpanM2 = 0.01f;  // Three points that span less give a poor normal.
  const int count = int(points_m.size());
  Plane best(Vec3::UnitZ(), 0);
  int most_inliers = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const int first = random.below(count);
    const auto pick_nearby = [&] { return points_m[(first + 1 + random.below(1 + count / kBandsInImage)) % count]; };
    const Vec3 second_m = pick_nearby(), third_m = pick_nearby();
    const Vec3 normal = (second_m - points_m[first]).cross(third_m - points_m[first]);
    if (normal.norm() < kLeastSpanM2) continue;
    const Plane plane(normal.normalized(), points_m[first]);
    int inliers = 0;
    for (int i = 0; i < count; i += 1 + count / kJudgingPoints) inliers += int(lies_on(plane, points_m[i]));
    if (inliers <= most_inliers) continue;
    most_inliers = inliers;
    best = plane;
  }
  return best;
}

}  // namespace

Plane fit_plane(std::span<const Vec3> points_m, Plane guess, float reach_m) {
  constexpr int kRounds = 4;
  constexpr float kLeastReachM = 0.003f, kReachPerMedian = 5;
  for (int round = 0; round < kRounds; ++round) {
    Eigen::Matrix4d moments = Eigen::Matrix4d::Zero();
    std::vector<float> residuals_m;
    for (const Vec3& point_m : points_m) {
      const float residual_m = guess.absDistance(point_m);
      if (residual_m > reach_m) continue;
      const Eigen::Vector4d p = point_m.cast<double>().homogeneous();
      moments += p * p.transpose() / std::pow(p.z(), 4);
      residuals_m.push_back(residual_m);
    }
    if (residuals_m.size() < 3) break;
    moments /= moments(3, 3);
    const Eigen::Vector3d mean = moments.col(3).head<3>();
    const Eigen::Matrix3d covariance = moments.topLeftCorner<3, 3>() - mean * mean.transpose();
    const Eigen::Vector3d normal =
        Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>().computeDirect(covariance).eigenvectors().col(0);
    guess = {normal.cast<float>(), mean.cast<float>()};
    reach_m = std::min(reach_m, kLeastReachM + kReachPerMedian * quantile(residuals_m, 0.5f));
  }
  if (guess.offset() < 0) guess.coeffs() *= -1;
  return guess;
}

std::vector<RoomPlane> find_room_planes(const Image<std::uint16_t>& depth, const Camera& camera) {
  constexpr float kSampledPixels = 6000, kFarthestM = 8;
  constexpr int kMostPlanes = 7;
  constexpr std::size_t kLeastPoints = 60;
  constexpr float kFirstReachM = 0.03f;
  constexpr float kLeastAreaM2 = 0.7f;  // A person's back is smaller.
  constexpr float kSteepestSlant = 5;   // No pixel counts for more than this many times its area facing the camera.
  constexpr float kBehindTolerances = 3, kMostBehindShare = 0.15f;  // A doorway may show a little behind a wall.
  constexpr float kSigmasPerMedian = 1.48f;

  const int step = 1 + int(std::sqrt(float(depth.pixels.size()) / kSampledPixels));
  std::vector<Vec3> all_m;
  for (int y = step / 2; y < depth.height; y += step) {
    for (int x = step / 2; x < depth.width; x += step) {
      const float z = float(depth(x, y)) * camera.depth_unit_m;
      if (z > 0 && z < kFarthestM) all_m.emplace_back(z * camera.depth.ray(float(x), float(y)));
    }
  }
  const float solid_angle = square(float(step)) / (camera.depth.fx * camera.depth.fy);
  std::vector<RoomPlane> planes;
  std::vector<Vec3> left_m = all_m;
  Random random(1);
  for (int round = 0; round < kMostPlanes && left_m.size() > kLeastPoints; ++round) {
    RoomPlane found{fit_plane(left_m, find_best_hypothesis(left_m, random), kFirstReachM)};
    const Plane& plane = found.plane;
    std::vector<float> residuals_m;
    std::erase_if(left_m, [&](const Vec3& p) {
      if (!lies_on(plane, p)) return false;
      found.area_m2 += solid_angle * square(p.z()) * std::min(p.z() / plane.offset(), kSteepestSlant);
      residuals_m.push_back(plane.absDistance(p));
      found.center_m += p;
      return true;
    });
    const auto behind = std::ranges::count_if(
        all_m, [&](const Vec3& p) { return plane.signedDistance(p) < -kBehindTolerances * tolerance_m(p); });
    const bool bounds_the_room = float(behind) <= kMostBehindShare * float(residuals_m.size());
    if (!(found.area_m2 > kLeastAreaM2) || plane.offset() < kNearestPlaneM || !bounds_the_room) continue;
    found.noise_m = kSigmasPerMedian * quantile(residuals_m, 0.5f);
    found.center_m = plane.projection(found.center_m / float(residuals_m.size()));
    planes.push_back(found);
  }
  return planes;
}

std::vector<std::vector<RoomPlane>> find_room_planes(std::span<const FrameSet> frames, const Rig& rig,
                                                     std::span<const Image<std::uint16_t>> empty_room) {
  std::vector<std::vector<RoomPlane>> planes(rig.cameras.size());
  parallel_for(std::ssize(planes), [&](std::int64_t c) {
    const auto first =
        std::ranges::find_if(frames, [c](const FrameSet& frame) { return !frame.views[c].depth.empty(); });
    if (!empty_room.empty() && !empty_room[c].empty()) {
      planes[c] = find_room_planes(empty_room[c], rig.cameras[c]);
    } else if (first != frames.end()) {
      planes[c] = find_room_planes(first->views[c].depth, rig.cameras[c]);
    }
  });
  return planes;
}

const RoomPlane* find_floor(std::span<const RoomPlane> planes, const Vec3& up) {
  constexpr float kLeastCosine = 0.77f;
  const RoomPlane* floor = nullptr;
  for (const RoomPlane& plane : planes) {
    const bool is_level = plane.plane.normal().dot(up) > kLeastCosine;
    if (is_level && (floor == nullptr || plane.area_m2 > floor->area_m2)) floor = &plane;
  }
  return floor;
}

std::optional<Plane> find_world_floor(const Rig& rig, std::span<const std::vector<RoomPlane>> planes) {
  const Vec3 up = up_direction(rig);
  Eigen::Vector4f sum = Eigen::Vector4f::Zero();
  for (std::size_t c = 0; c < planes.size(); ++c) {
    const Pose& pose = rig.cameras[c].world_from_depth;
    if (const RoomPlane* floor = find_floor(planes[c], pose.linear().transpose() * up))
      sum += floor->area_m2 * pose.inverse().matrix().transpose() * floor->plane.coeffs();
  }
  if (sum.head<3>().isZero()) return std::nullopt;
  return Plane(sum.head<3>().normalized(), sum.w() / sum.head<3>().norm());
}

}  // namespace vrecon
