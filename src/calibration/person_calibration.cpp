#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "calibration/calibration.hpp"
#include "calibration/registration.hpp"
#include "camera/upright.hpp"
#include "core/statistics.hpp"
#include "segmentation/subject_segmenter.hpp"

namespace vrecon {
namespace {

/// What the rig's cameras make of the person in each frame.
std::vector<Moment> scan_person(const Rig& rig, std::vector<FrameSet> frames) {
  const SubjectSegmenter stage(rig, frames);
  std::vector<Moment> moments(frames.size());
  parallel_for(std::ssize(frames), [&](std::int64_t f) {
    stage.find_subjects(frames[f]);
    moments[f] = scan_frame(frames[f], rig);
  });
  return moments;
}

std::vector<Vec3> all_samples(std::span<const Moment> moments) {
  std::vector<Vec3> points_m;
  for (const Moment& moment : moments) {
    for (const Scan& scan : moment) {
      for (const int pixel : scan.samples) points_m.push_back(scan.points_m.pixels[pixel]);
    }
  }
  return points_m;
}

/// The pose in a world whose y = 0 is the plane that the person stands on, with the person about the Y axis.
Pose stand_camera(const Camera& camera, const Image<std::uint16_t>& room, std::span<const Vec3> person_m) {
  constexpr float kHalfThicknessM = 0.07f;  // A camera sees only the near side.
  if (person_m.size() < 500) {
    throw Error("{}: it sees nobody between 0.3 and 3.8 m away; expected one person who turns slowly in the middle",
                camera.name);
  }
  std::optional<Plane> floor;
  float nearest_m = 0.35f;
  std::vector<float> values(person_m.size());
  for (const RoomPlane& plane : find_room_planes(room, camera)) {
    std::ranges::transform(person_m, values.begin(), [&](const Vec3& p) { return plane.plane.signedDistance(p); });
    if (const float gap_m = quantile(values, 0.01f); gap_m < nearest_m) nearest_m = gap_m, floor = plane.plane;
  }
  if (!floor)
    throw Error("{}: it sees no floor under the person; aim it lower, or calibrate with the board", camera.name);

  Vec3 middle_m;
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(person_m, values.begin(), [axis](const Vec3& p) { return p[axis]; });
    middle_m[axis] = quantile(values, 0.5f);
  }
  Pose pose(upright_from_world(floor->normal()));
  return pose.translate(-floor->projection(middle_m + kHalfThicknessM * middle_m.normalized()));
}

struct Placing {
  int camera = -1;
  Pose pose = Pose::Identity();
  Agreement agreement{.denied = 1};
  float rival_denied = 1;  // The least of any clearly different pose.

  /// What furniture hides counts as denied under every pose, the right one too; hence so small a factor.
  bool is_clear() const { return agreement.matched > 0.002f && rival_denied > 1.4f * agreement.denied + 0.02f; }
};

/// The floor leaves a turn about Y and a shift along it. Every turn is tried, from a few shifts.
Placing search_turns(std::span<const Moment> moments, const std::vector<Pose>& poses, const std::vector<int>& placed,
                     int camera) {
  constexpr int kTurns = 20;
  const std::array<Vec3, 5> shifts_m = {{{0, 0, 0}, {0.12f, 0, 0}, {-0.12f, 0, 0}, {0, 0, 0.12f}, {0, 0, -0.12f}}};
  const RegistrationOptions options{placed, {camera}, 0.12f, 14, 37, {1e-4f, 0.3f, 1e-4f}, {0.1f, 1e-4f, 0.1f}};
  std::vector<Placing> trials(kTurns * shifts_m.size());
  parallel_for(std::ssize(trials), [&](std::int64_t i) {
    std::vector<Pose> tried = poses;
    tried[camera]
        .prerotate(Eigen::AngleAxisf(2 * kPi * float(i) / kTurns, Vec3::UnitY()))
        .pretranslate(shifts_m[i / kTurns]);
    register_scans(moments, tried, options);
    trials[i] = {camera, tried[camera], measure_agreement(moments, tried, options)};
  });
  // Under a wrong turn, arms and feet lie where another camera saw nothing.
  Placing best = std::ranges::min(trials, {}, [](const Placing& trial) { return trial.agreement.denied; });
  for (const Placing& trial : trials) {
    const bool different = Eigen::AngleAxisf((trial.pose * best.pose.inverse()).linear()).angle() > 0.4f;
    if (different) best.rival_denied = std::min(best.rival_denied, trial.agreement.denied);
  }
  return best;
}

}  // namespace

float calibrate_from_person(Rig& rig, std::span<const FrameSet> frames) {
  constexpr float kLargestGapM = 0.012f, kMostDenied = 0.06f;
  const int count = int(rig.cameras.size());
  const std::vector<Image<std::uint16_t>> rooms = steady_depth(rig, frames);
  std::vector<Moment> moments(frames.size());
  std::vector<Pose> poses(count);
  for (int c = 0; c < count; ++c) {
    Rig alone{{rig.cameras[c]}};
    alone.cameras[0].world_from_depth.setIdentity();
    std::vector<FrameSet> own;
    own.reserve(frames.size());
    for (const FrameSet& frame : frames) own.push_back({frame.number, {frame.views[c]}});
    poses[c] = alone.cameras[0].world_from_depth =
        stand_camera(rig.cameras[c], rooms[c], all_samples(scan_person(alone, own)));
    alone.up = Vec3::UnitY();
    for (std::size_t f = 0; Moment& moment : scan_person(alone, own)) {
      for (Scan& scan : moment) moments[f].emplace_back(std::move(scan)).camera = c;
      ++f;
    }
  }

  RegistrationOptions options{{0}, {}, 0.03f, 14, 2, {0.004f, 0.1f, 0.004f}, {0.05f, 0.005f, 0.05f}};
  for (std::vector<int> placed = {0}; std::ssize(placed) < count;) {
    Placing best;
    for (int c = 0; c < count; ++c) {
      if (std::ranges::count(placed, c) > 0) continue;
      const Placing found = search_turns(moments, poses, placed, c);
      if (best.camera < 0 ||
          std::pair(found.is_clear(), found.agreement.matched) > std::pair(best.is_clear(), best.agreement.matched))
        best = found;
    }
    if (!best.is_clear()) {
      throw Error(
          "{}: no one pose makes its view of the person fit the others'; expected cameras in step, at most 130 degrees "
          "apart, and one person who turns slowly with an arm held out",
          rig.cameras[best.camera].name);
    }
    poses[best.camera] = best.pose;
    placed.push_back(best.camera);
    options.moving.push_back(best.camera);
    register_scans(moments, poses, options);
  }

  // Together, the cameras can also tell what furniture hides from each.
  Rig found = rig;
  found.up = Vec3::UnitY();
  for (int c = 0; c < count; ++c) found.cameras[c].world_from_depth = poses[c];
  moments = scan_person(found, {frames.begin(), frames.end()});
  float worst_m = 0;
  const std::vector<Agreement> agreements = measure_each(moments, poses);
  for (int c = 0; c < count && count > 1; ++c) {
    const Agreement& agreement = agreements[c];
    const float gap_m = agreement.gap_m.value_or(1);
    if (gap_m > kLargestGapM || agreement.denied > kMostDenied) {
      throw Error(
          "{}: at its best pose its surface is still {:.0f} mm from the others', and {:.0f}% of it is in empty space; "
          "expected cameras in step, and the right lenses",
          rig.cameras[c].name, 1000 * gap_m, 100 * agreement.denied);
    }
    worst_m = std::max(worst_m, gap_m);
  }
  rig = found;
  return worst_m;
}

}  // namespace vrecon
