// Calibration from a person who turns in the middle of the rig, with no target.
//
// The floor gives each camera its height and tilt, and the person gives it a rough position. That leaves the camera's
// yaw, its turn about the vertical through the person. Cameras are added one at a time. From each of many starting
// yaws, ICP minimises the point-to-plane energy against the cameras placed so far (see registration.hpp):
//
//     w * sum over matches (p, q, n) of log(1 + (n . (T_a p - T_b q))^2 / c^2)  +  a prior that keeps the floor
//
// A body is nearly round, so that energy has many minima. Of those, the one is kept that minimises
//
//     the share of samples that lie where another camera saw empty space,
//
// because under a wrong yaw the arms and feet do. All placed cameras are then registered together.
#include <algorithm>
#include <ranges>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "calibration/calibration.hpp"
#include "calibration/registration.hpp"
#include "camera/upright.hpp"
#include "core/statistics.hpp"
#include "segmentation/subject_segmenter.hpp"

namespace vrecon {
namespace {

/// Cuts the person out of each frame, and returns the cameras' scans of them.
std::vector<Moment> scan_person(const Rig& rig, std::vector<FrameSet> frames) {
  const SubjectSegmenter segmenter(rig, frames);
  std::vector<Moment> moments(frames.size());
  parallel_for(std::ssize(frames), [&](std::int64_t f) {
    frames[f] = segmenter.find_subjects(frames[f]).frame;
    moments[f] = scan_frame(frames[f], rig);
  });
  return moments;
}

std::vector<Vec3> all_samples(std::span<const Moment> moments) {
  std::vector<Vec3> points_m;
  for (const Scan& scan : std::views::join(moments)) {
    for (const Scan::Sample& sample : scan.samples) points_m.push_back(sample.point_m);
  }
  return points_m;
}

/// Returns the plane of the room that the person's points come closest to, in the camera's frame.
std::optional<Plane> find_floor_under(std::span<const Vec3> person_m, std::span<const RoomPlane> planes) {
  constexpr float kLowestShare = 0.01f;    // The lowest point is this quantile, so that stray points do not count.
  constexpr float kMaxClearanceM = 0.35f;  // It may be this far above the floor, as when the feet are not seen.

  std::optional<Plane> floor;
  float least_clearance_m = kMaxClearanceM;
  std::vector<float> heights_m(person_m.size());
  for (const RoomPlane& candidate : planes) {
    std::ranges::transform(person_m, heights_m.begin(),
                           [&](const Vec3& point_m) { return candidate.plane.signedDistance(point_m); });
    const float clearance_m = quantile(heights_m, kLowestShare);
    if (clearance_m < least_clearance_m) {
      least_clearance_m = clearance_m;
      floor = candidate.plane;
    }
  }
  return floor;
}

Vec3 median_point(std::span<const Vec3> points_m) {
  Vec3 median_m;
  std::vector<float> coordinates_m(points_m.size());
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(points_m, coordinates_m.begin(), [axis](const Vec3& point_m) { return point_m[axis]; });
    median_m[axis] = quantile(coordinates_m, 0.5f);
  }
  return median_m;
}

/// Returns the camera's pose in a world in which the person stands on the plane y = 0, around the Y axis. The yaw is
/// arbitrary. `room` is the camera's depth of the still background, and `person_m` is in the camera's frame.
Pose pose_from_floor(const Camera& camera, const Image<std::uint16_t>& room, std::span<const Vec3> person_m) {
  constexpr std::size_t kMinPersonSamples = 500;
  // A camera sees only the near side of a body, whose middle is about this much further away.
  constexpr float kHalfThicknessM = 0.07f;

  if (person_m.size() < kMinPersonSamples) {
    throw Error("{}: it sees nobody between 0.3 and 3.8 m away; expected one person who turns slowly in the middle",
                camera.name);
  }
  const std::optional<Plane> floor = find_floor_under(person_m, find_room_planes(room, camera));
  if (!floor) {
    throw Error("{}: it sees no floor under the person; aim it lower, or calibrate with the board", camera.name);
  }
  const Vec3 near_side_m = median_point(person_m);
  const Vec3 origin_m = floor->projection(near_side_m + kHalfThicknessM * near_side_m.normalized());
  Pose world_from_camera(upright_from_world(floor->normal()));
  return world_from_camera.translate(-origin_m);
}

/// Finds what camera `c` can tell without the others. Returns its pose up to yaw, and adds its scans to `moments`.
Pose scan_alone(const Rig& rig, int c, std::span<const FrameSet> frames, const Image<std::uint16_t>& room,
                std::span<Moment> moments) {
  std::vector<FrameSet> own_frames;
  own_frames.reserve(frames.size());
  for (const FrameSet& frame : frames) own_frames.push_back({.number = frame.number, .views = {frame.views[c]}});

  Rig alone{.cameras = {rig.cameras[c]}};
  Pose& world_from_camera = alone.cameras[0].world_from_depth;
  world_from_camera.setIdentity();
  world_from_camera = pose_from_floor(rig.cameras[c], room, all_samples(scan_person(alone, own_frames)));

  // The person is cut out once more, because the segmenter can use the pose and the direction of up.
  alone.up = Vec3::UnitY();
  std::vector<Moment> own_moments = scan_person(alone, own_frames);
  for (std::size_t f = 0; f < own_moments.size(); ++f) {
    for (Scan& scan : own_moments[f]) {
      scan.camera = c;
      moments[f].push_back(std::move(scan));
    }
  }
  return world_from_camera;
}

/// A pose that the search found for one camera, and how well it fits the cameras that are already placed.
struct PoseCandidate {
  int camera = 0;
  Pose pose = Pose::Identity();
  Agreement agreement;
  float runner_up_violating = 1;  ///< The least Agreement::violating of any clearly different pose.

  /// Tells whether the pose overlaps the other cameras at all, and is clearly better than every different one.
  bool is_unambiguous() const {
    constexpr float kMinMatched = 0.002f;
    // The runner-up must be worse by this factor and this margin. The factor is small because what furniture hides
    // counts as violating under every pose, the right one too.
    constexpr float kRunnerUpFactor = 1.4f;
    constexpr float kRunnerUpMargin = 0.02f;
    return agreement.matched > kMinMatched &&
           runner_up_violating > kRunnerUpFactor * agreement.violating + kRunnerUpMargin;
  }

  /// An unambiguous pose is preferred, and after that the one with the larger overlap.
  std::pair<bool, float> merit() const { return {is_unambiguous(), agreement.matched}; }
};

/// Searches what the floor leaves open of one camera's pose: its yaw, and a shift along the floor.
PoseCandidate search_yaw(std::span<const Moment> moments, const std::vector<Pose>& poses,
                         const std::vector<int>& placed, int camera) {
  // ICP starts from this many evenly spaced yaws at each of five positions, which are this far apart.
  constexpr int kYaws = 20;
  constexpr float kShiftM = 0.12f;
  const std::array<Vec3, 5> shifts_m = {Vec3(0, 0, 0), Vec3(kShiftM, 0, 0), Vec3(-kShiftM, 0, 0), Vec3(0, 0, kShiftM),
                                        Vec3(0, 0, -kShiftM)};
  // Two results count as different poses if they are turned against each other by more than this.
  constexpr float kDifferentPoseRad = 0.4f;
  // A standard deviation, in radians or metres, that holds the tilt and the height that the floor gave.
  constexpr float kHeld = 1e-4f;
  // There are many trials, so each uses few samples.
  const RegistrationOptions options{.fixed = placed,
                                    .moving = {camera},
                                    .first_reach_m = kShiftM,
                                    .stride = 37,
                                    .turn_rad = {kHeld, 0.3f, kHeld},
                                    .shift_m = {0.1f, kHeld, 0.1f}};

  std::vector<PoseCandidate> trials(kYaws * shifts_m.size());
  parallel_for(std::ssize(trials), [&](std::int64_t i) {
    std::vector<Pose> tried = poses;
    tried[camera].prerotate(Eigen::AngleAxisf(2 * kPi * float(i) / kYaws, Vec3::UnitY()));
    tried[camera].pretranslate(shifts_m[i / kYaws]);
    register_scans(moments, tried, options);
    trials[i] = {.camera = camera, .pose = tried[camera], .agreement = measure_agreement(moments, tried, options)};
  });

  PoseCandidate best =
      std::ranges::min(trials, {}, [](const PoseCandidate& trial) { return trial.agreement.violating; });
  for (const PoseCandidate& trial : trials) {
    const float angle_rad = Eigen::AngleAxisf((trial.pose * best.pose.inverse()).linear()).angle();
    if (angle_rad > kDifferentPoseRad)
      best.runner_up_violating = std::min(best.runner_up_violating, trial.agreement.violating);
  }
  return best;
}

/// Turns all cameras but the first into their places, starting each time with the one whose pose is surest.
void place_cameras(const Rig& rig, std::span<const Moment> moments, std::vector<Pose>& poses) {
  // The joint registration may also mend the tilt and the height a little, since the floor was measured with noise.
  RegistrationOptions joint{.fixed = {0},
                            .first_reach_m = 0.03f,
                            .stride = 2,
                            .turn_rad = {0.004f, 0.1f, 0.004f},
                            .shift_m = {0.05f, 0.005f, 0.05f}};
  std::vector<int> placed = {0};
  while (placed.size() < poses.size()) {
    std::vector<PoseCandidate> candidates;
    for (int c = 0; c < std::ssize(poses); ++c) {
      if (std::ranges::count(placed, c) == 0) candidates.push_back(search_yaw(moments, poses, placed, c));
    }
    const PoseCandidate best = std::ranges::max(candidates, {}, &PoseCandidate::merit);
    if (!best.is_unambiguous()) {
      throw Error(
          "{}: no one pose makes its view of the person fit the others'; expected cameras in step, at most 130 degrees "
          "apart, and one person who turns slowly with an arm held out",
          rig.cameras[best.camera].name);
    }
    poses[best.camera] = best.pose;
    placed.push_back(best.camera);
    joint.moving.push_back(best.camera);
    register_scans(moments, poses, joint);
  }
}

/// Returns the largest of the cameras' median gaps, and throws if a camera fits the others too badly for a calibration.
float check_agreement(const Rig& rig, std::span<const FrameSet> frames) {
  constexpr float kMaxGapM = 0.012f;
  constexpr float kMaxViolating = 0.06f;
  constexpr float kGapWithoutOverlapM = 1;

  // The person is cut out with the whole rig, because together the cameras can tell what furniture hides from each.
  const std::vector<Moment> moments = scan_person(rig, {frames.begin(), frames.end()});
  if (rig.cameras.size() < 2) return 0;
  const std::vector<Agreement> agreements = measure_each(moments, poses_of(rig));
  float worst_m = 0;
  for (std::size_t c = 0; c < agreements.size(); ++c) {
    const float gap_m = agreements[c].gap_m.value_or(kGapWithoutOverlapM);
    if (gap_m > kMaxGapM || agreements[c].violating > kMaxViolating) {
      throw Error(
          "{}: at its best pose its surface is still {:.0f} mm from the others', and {:.0f}% of it is in empty space; "
          "expected cameras in step, and the right lenses",
          rig.cameras[c].name, 1000 * gap_m, 100 * agreements[c].violating);
    }
    worst_m = std::max(worst_m, gap_m);
  }
  return worst_m;
}

}  // namespace

float calibrate_from_person(Rig& rig, std::span<const FrameSet> frames) {
  const int cameras = int(rig.cameras.size());
  const std::vector<Image<std::uint16_t>> rooms = steady_depth(rig, frames);
  std::vector<Moment> moments(frames.size());
  std::vector<Pose> poses(cameras);
  for (int c = 0; c < cameras; ++c) poses[c] = scan_alone(rig, c, frames, rooms[c], moments);
  place_cameras(rig, moments, poses);

  Rig calibrated = rig;
  calibrated.up = Vec3::UnitY();
  for (int c = 0; c < cameras; ++c) calibrated.cameras[c].world_from_depth = poses[c];
  const float worst_gap_m = check_agreement(calibrated, frames);
  rig = calibrated;
  return worst_gap_m;
}

}  // namespace vrecon
