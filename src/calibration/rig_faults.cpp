#include "calibration/rig_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace vrecon {
namespace {

/// Searches use one in so many of a scan's samples, which leaves more than a thousand.
constexpr int kSearchStride = 3;

std::vector<int> all_but(int camera, std::size_t count) {
  std::vector<int> cameras(count);
  std::iota(cameras.begin(), cameras.end(), 0);
  std::erase(cameras, camera);
  return cameras;
}

/// Returns the mean of the samples, in the world, of those scans that pass `test`.
template <class Test>
std::optional<Vec3> centroid_m(std::span<const Moment> moments, std::span<const Pose> poses, const Test& test) {
  Eigen::Vector4d sum = Eigen::Vector4d::Zero();
  for (const Scan& scan : std::views::join(moments)) {
    if (!test(scan.camera)) continue;
    for (const Scan::Sample& sample : scan.samples)
      sum += (poses[scan.camera] * sample.point_m).cast<double>().homogeneous();
  }
  return sum.w() > 0 ? std::optional<Vec3>(sum.hnormalized().cast<float>()) : std::nullopt;
}

/// Turns a camera where it stands, so that it sees the subject in the direction in which the others have it.
void aim_at_subject(std::span<const Moment> moments, std::vector<Pose>& poses, int camera) {
  const std::optional<Vec3> own_m = centroid_m(moments, poses, [&](int c) { return c == camera; });
  const std::optional<Vec3> others_m = centroid_m(moments, poses, [&](int c) { return c != camera; });
  if (!own_m || !others_m) return;
  Pose& pose = poses[camera];
  const Vec3 from = (*own_m - pose.translation()).normalized(), to = (*others_m - pose.translation()).normalized();
  const Vec3 axis = from.cross(to);
  pose.linear() = Eigen::AngleAxisf(std::atan2(axis.norm(), from.dot(to)), axis.normalized()) * pose.linear();
}

/// Returns how far the subject jumps in a camera's own view from one moment to the next.
float jump_m(const Moment& before, const Moment& after, std::span<const Pose> poses, int camera) {
  const auto is_own = [&](int c) { return c == camera; };
  const std::optional<Vec3> from_m = centroid_m({&before, 1}, poses, is_own),
                            to_m = centroid_m({&after, 1}, poses, is_own);
  return from_m && to_m ? (*to_m - *from_m).norm() : 0;
}

}  // namespace

float misfit_m(std::span<const Moment> moments, std::span<const Pose> poses) {
  constexpr float kViolationPenaltyM = 0.05f;  // The misfit of a view that lies wholly in empty space.
  const Agreement agreement =
      measure_agreement(moments, poses, {.moving = all_but(0, poses.size()), .stride = kSearchStride});
  return agreement.gap_m.value_or(0) + kViolationPenaltyM * agreement.violating;
}

float noise_misfit_m(std::span<const Moment> moments) {
  constexpr float kGapPerNoise = 2;  // Two noisy surfaces are compared, where they are seen at a slant.
  float noise_m = 0;
  for (const Scan& scan : std::views::join(moments)) noise_m = std::max(noise_m, scan.noise_m);
  return kGapPerNoise * noise_m;
}

bool is_unusual(float misfit_m, float usual_m) {
  constexpr float kVariation = 1.4f, kLeastRiseM = 0.0004f;
  return misfit_m > kVariation * usual_m + kLeastRiseM;
}

std::vector<Pose> fit_roughly(std::span<const Moment> moments, std::vector<Pose> poses) {
  register_scans(moments, poses, {.moving = all_but(0, poses.size()), .steps = 10, .stride = kSearchStride});
  return poses;
}

std::vector<Pose> refit_camera(std::span<const Moment> moments, std::vector<Pose> poses, int camera) {
  constexpr float kLooseSigma = 0.1f;  // In radians and in metres. The old pose says little about the new one.
  const RegistrationOptions options{.fixed = all_but(camera, poses.size()),
                                    .moving = {camera},
                                    .first_reach_m = 0.08f,
                                    .stride = moments.size() > 1 ? kSearchStride : 1,
                                    .turn_rad = Vec3::Constant(kLooseSigma),
                                    .shift_m = Vec3::Constant(kLooseSigma)};
  std::vector<Pose> aimed = poses;
  aim_at_subject(moments, aimed, camera);
  register_scans(moments, aimed, options);
  register_scans(moments, poses, options);
  return misfit_m(moments, aimed) < misfit_m(moments, poses) ? aimed : poses;
}

std::optional<Bump> find_bump(std::span<const Moment> moments, const std::vector<Pose>& poses, float usual_m,
                              const Moment& before) {
  constexpr float kLeastShiftM = 0.004f, kMostMisfitLeft = 0.7f;
  std::vector<Bump> candidates;
  for (int camera = 0; camera < std::ssize(poses); ++camera) {
    Bump bump{camera, refit_camera(moments, poses, camera)};
    bump.shift_m = mean_shift_m(moments, poses, camera, bump.poses[camera]);
    const auto is_mended = [&](const Moment& moment) {
      const float left_m = misfit_m({&moment, 1}, bump.poses);
      return !is_unusual(left_m, usual_m) && left_m < kMostMisfitLeft * misfit_m({&moment, 1}, poses);
    };
    if (bump.shift_m > kLeastShiftM && std::ranges::all_of(moments, is_mended)) candidates.push_back(std::move(bump));
  }
  if (candidates.empty()) return std::nullopt;

  // Either of two cameras can be moved to fit the other. The one that did move is the one in whose view the subject
  // jumps.
  if (poses.size() == 2 && !before.empty())
    return std::ranges::max(candidates, {},
                            [&](const Bump& bump) { return jump_m(before, moments[0], poses, bump.camera); });
  return std::ranges::min(candidates, {}, [&](const Bump& bump) { return misfit_m(moments, bump.poses); });
}

Warning describe_bump(const Camera& camera, float shift_m, std::int64_t frame) {
  return camera_warning(WarningCode::kCameraMoved, camera.name,
                        fmt::format("it moved at frame {}, by {:.0f} mm at the subject", frame, 1000 * shift_m));
}

}  // namespace vrecon
