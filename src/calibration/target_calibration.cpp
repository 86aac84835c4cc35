// Calibration from a target whose points the cameras measure in 3D. The poses minimise
//
//     sum over pairs of cameras (a, b), and over the points i that both saw, of log(1 + |T_a p_ai - T_b p_bi|^2 / c^2)
//
// where T_a is camera a's world_from_camera and p_ai is point i as camera a measured it. The first camera is held
// still. The first guess places one camera after another by the closed-form fit of Umeyama (1991). Gauss-Newton steps
// then adjust all cameras together, while the scale c of the Cauchy loss shrinks.
#include <algorithm>
#include <vrecon/core/error.hpp>

#include "calibration/calibration.hpp"
#include "calibration/pose_system.hpp"
#include "core/statistics.hpp"

namespace vrecon {
namespace {

constexpr int kGaussNewtonSteps = 20;

// The Cauchy scale starts wide, to admit the first guess's errors, and shrinks by this factor with each step. Points
// that end up much further apart than the final scale count as outliers.
constexpr float kFirstCauchyScaleM = 0.1f;
constexpr float kCauchyScaleDecay = 0.6f;
constexpr float kFinalCauchyScaleM = 0.003f;

// The calibration fails if a camera's median distance from the others stays above this.
constexpr float kMaxTargetGapM = 0.02f;

/// The points that one camera shares with the cameras that are already placed. Columns correspond.
struct Correspondences {
  Eigen::Matrix3Xf in_camera_m;  ///< As that camera measured them.
  Eigen::Matrix3Xf in_world_m;   ///< Where the placed cameras put them.

  Eigen::Index size() const { return in_camera_m.cols(); }
};

/// Returns how many points both cameras saw, which is either all of the target's or none.
std::size_t shared_count(const TargetDetection& detection, std::size_t a, std::size_t b) {
  return std::min(detection[a].size(), detection[b].size());
}

Correspondences find_correspondences(std::span<const TargetDetection> detections, int camera,
                                     std::span<const std::optional<Pose>> placed) {
  std::vector<Vec3> in_camera_m, in_world_m;
  for (const TargetDetection& detection : detections) {
    for (std::size_t other = 0; other < placed.size(); ++other) {
      const std::optional<Pose>& world_from_other = placed[other];
      if (!world_from_other) continue;
      for (std::size_t i = 0; i < shared_count(detection, camera, other); ++i) {
        in_camera_m.push_back(detection[camera][i]);
        in_world_m.push_back(*world_from_other * detection[other][i]);
      }
    }
  }
  if (in_camera_m.empty()) return {};
  return {.in_camera_m = Eigen::Matrix3Xf::Map(in_camera_m[0].data(), 3, std::ssize(in_camera_m)),
          .in_world_m = Eigen::Matrix3Xf::Map(in_world_m[0].data(), 3, std::ssize(in_world_m))};
}

/// Makes the first guess. It places one camera after another, each time the one that shares most points with the
/// cameras before it.
std::vector<Pose> chain_cameras(const Rig& rig, std::span<const TargetDetection> detections) {
  std::vector<std::optional<Pose>> placed(rig.cameras.size());
  std::vector<Pose> poses(placed.size(), Pose::Identity());
  placed[0] = poses[0];
  for (std::size_t count = 1; count < placed.size(); ++count) {
    int next = -1;
    Correspondences shared;
    for (int c = 0; c < std::ssize(placed); ++c) {
      if (placed[c]) continue;
      Correspondences candidate = find_correspondences(detections, c, placed);
      if (next < 0 || candidate.size() > shared.size()) {
        next = c;
        shared = std::move(candidate);
      }
    }
    if (shared.size() == 0) {
      throw Error(
          "{}: it never sees the board together with {}, or with a camera that does; hold the board still between each "
          "two neighbouring cameras, so that both see its face",
          rig.cameras[next].name, rig.cameras[0].name);
    }
    poses[next] = Pose(Eigen::umeyama(shared.in_camera_m, shared.in_world_m, /*with_scaling=*/false));
    placed[next] = poses[next];
  }
  return poses;
}

/// Improves `poses` by one step. Returns, for each camera, the distances of its points from the other cameras' before
/// the step.
std::vector<std::vector<float>> gauss_newton_step(std::span<const TargetDetection> detections, std::vector<Pose>& poses,
                                                  float cauchy_scale_m) {
  // Cameras turn about a point this far in front of the first one, which is roughly where a target is held.
  constexpr float kPivotDistanceM = 2;
  // A weak prior about the current poses, in radians and metres, damps the step.
  constexpr double kDampingSigma = 1;

  PoseSystem system(poses.size(), poses[0] * Vec3(0, 0, kPivotDistanceM));
  std::vector<std::vector<float>> gaps_m(poses.size());
  for (int a = 0; a < std::ssize(poses); ++a) {
    const double sigma = a == 0 ? PoseSystem::kFixedSigma : kDampingSigma;
    system.add_prior(a, poses[a], poses[a], PoseSystem::Twist::Constant(sigma));
    for (int b = 0; b < a; ++b) {
      PoseSystem::PairSums sums;
      for (const TargetDetection& detection : detections) {
        for (std::size_t i = 0; i < shared_count(detection, a, b); ++i) {
          const Vec3 point_m = poses[a] * detection[a][i];
          const Vec3 residual_m = point_m - poses[b] * detection[b][i];
          const float weight = cauchy_precision(square(cauchy_scale_m), residual_m.squaredNorm());
          for (int axis = 0; axis < 3; ++axis) {
            system.add_residual(sums, point_m, Vec3::Unit(axis), residual_m[axis], weight);
          }
          gaps_m[a].push_back(residual_m.norm());
          gaps_m[b].push_back(residual_m.norm());
        }
      }
      system.add_pair(a, b, sums);
    }
  }
  system.solve_and_update(poses);
  return gaps_m;
}

/// Returns the largest of the cameras' median gaps, and throws if it is too large for a calibration.
float check_gaps(const Rig& rig, std::vector<std::vector<float>>& gaps_m) {
  if (rig.cameras.size() < 2) return 0;
  float worst_m = 0;
  for (std::size_t c = 0; c < rig.cameras.size(); ++c) {
    const float gap_m = quantile(gaps_m[c], 0.5f);
    if (gap_m > kMaxTargetGapM) {
      throw Error(
          "{}: it sees the board {:.0f} mm from where the other cameras do, whatever its pose; expected a flat board "
          "that moves slowly, and the right lenses",
          rig.cameras[c].name, 1000 * gap_m);
    }
    worst_m = std::max(worst_m, gap_m);
  }
  return worst_m;
}

}  // namespace

float calibrate_from_target(Rig& rig, std::span<const TargetDetection> detections) {
  std::vector<Pose> poses = chain_cameras(rig, detections);
  std::vector<std::vector<float>> gaps_m;
  for (int step = 0; step < kGaussNewtonSteps; ++step) {
    const float scale_m = std::max(kFinalCauchyScaleM, kFirstCauchyScaleM * std::pow(kCauchyScaleDecay, float(step)));
    gaps_m = gauss_newton_step(detections, poses, scale_m);
  }
  const float worst_gap_m = check_gaps(rig, gaps_m);
  for (std::size_t c = 0; c < poses.size(); ++c) rig.cameras[c].world_from_depth = poses[c];
  rig.up.reset();
  return worst_gap_m;
}

}  // namespace vrecon
