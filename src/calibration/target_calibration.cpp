#include <algorithm>
#include <vrecon/core/error.hpp>

#include "calibration/calibration.hpp"
#include "calibration/pose_system.hpp"
#include "core/statistics.hpp"
#include "segmentation/subject_segmenter.hpp"

namespace vrecon {
namespace {

using Points = Eigen::Matrix3Xf;

/// The points that a camera shares with those already placed: as it saw them, and in the world.
std::pair<Points, Points> shared_points(std::span<const TargetSighting> sightings, int camera,
                                        std::span<const std::optional<Pose>> placed) {
  std::vector<Vec3> own_m, world_m;
  for (const TargetSighting& sighting : sightings) {
    for (std::size_t other = 0; other < placed.size(); ++other) {
      const std::optional<Pose>& pose = placed[other];
      for (std::size_t i = 0; pose && i < std::min(sighting[camera].size(), sighting[other].size()); ++i) {
        own_m.push_back(sighting[camera][i]);
        world_m.push_back(*pose * sighting[other][i]);
      }
    }
  }
  if (own_m.empty()) return {};
  return {Points::Map(own_m[0].data(), 3, std::ssize(own_m)), Points::Map(world_m[0].data(), 3, std::ssize(own_m))};
}

/// Places one camera after another, each time the one that shares most with those before it.
std::vector<Pose> chain_cameras(const Rig& rig, std::span<const TargetSighting> sightings) {
  std::vector<std::optional<Pose>> placed(rig.cameras.size());
  std::vector<Pose> poses(placed.size(), Pose::Identity());
  placed[0] = poses[0];
  for (std::size_t count = 1; count < placed.size(); ++count) {
    int best = -1;
    std::pair<Points, Points> most;
    for (int c = 0; c < std::ssize(placed); ++c) {
      if (placed[c]) continue;
      auto shared = shared_points(sightings, c, placed);
      if (best < 0 || shared.first.cols() > most.first.cols()) best = c, most = std::move(shared);
    }
    if (most.first.cols() == 0) {
      throw Error(
          "{}: it never sees the board together with {}, or with a camera that does; hold the board still between each "
          "two neighbouring cameras, so that both see its face",
          rig.cameras[best].name, rig.cameras[0].name);
    }
    placed[best] = poses[best] = Pose(Eigen::umeyama(most.first, most.second, false));
  }
  return poses;
}

/// One Gauss-Newton step. Returns each camera's gaps before it.
std::vector<std::vector<float>> adjust(std::span<const TargetSighting> sightings, std::vector<Pose>& poses,
                                       float noise_m) {
  PoseSystem system(poses.size(), poses[0] * Vec3(0, 0, 2));
  std::vector<std::vector<float>> gaps_m(poses.size());
  for (int a = 0; a < std::ssize(poses); ++a) {
    system.tether(a, poses[a], poses[a], PoseSystem::Twist::Constant(a == 0 ? 1e-9 : 1));
    for (int b = 0; b < a; ++b) {
      PoseSystem::Pair pair;
      for (const TargetSighting& sighting : sightings) {
        for (std::size_t i = 0; i < std::min(sighting[a].size(), sighting[b].size()); ++i) {
          const Vec3 point_m = poses[a] * sighting[a][i], gap_m = point_m - poses[b] * sighting[b][i];
          for (int axis = 0; axis < 3; ++axis)
            system.add(pair, point_m, Vec3::Unit(axis), gap_m[axis], 1 / (square(noise_m) + gap_m.squaredNorm()));
          for (const int camera : {a, b}) gaps_m[camera].push_back(gap_m.norm());
        }
      }
      system.add(a, b, pair);
    }
  }
  system.solve(poses);
  return gaps_m;
}

}  // namespace

float calibrate_from_target(Rig& rig, std::span<const TargetSighting> sightings) {
  constexpr float kLargestGapM = 0.02f;
  std::vector<Pose> poses = chain_cameras(rig, sightings);
  std::vector<std::vector<float>> gaps_m;
  for (int step = 0; step < 20; ++step)
    gaps_m = adjust(sightings, poses, std::max(0.003f, 0.1f * std::pow(0.6f, float(step))));
  float worst_m = 0;
  for (std::size_t c = 0; c < poses.size() && poses.size() > 1; ++c) {
    const float gap_m = quantile(gaps_m[c], 0.5f);
    if (gap_m > kLargestGapM) {
      throw Error(
          "{}: it sees the board {:.0f} mm from where the other cameras do, whatever its pose; expected a flat board "
          "that moves slowly, and the right lenses",
          rig.cameras[c].name, 1000 * gap_m);
    }
    worst_m = std::max(worst_m, gap_m);
  }
  for (std::size_t c = 0; c < poses.size(); ++c) rig.cameras[c].world_from_depth = poses[c];
  rig.up.reset();
  return worst_m;
}

bool stand_on_floor(Rig& rig, std::span<const FrameSet> frames) {
  const std::vector<Image<std::uint16_t>> depths = steady_depth(rig, frames);
  std::vector<std::vector<RoomPlane>> planes(depths.size());
  std::ranges::transform(depths, rig.cameras, planes.begin(), find_room_planes);
  const std::optional<Plane> floor = find_world_floor(rig, planes);
  const Plane ground = floor.value_or(Plane(up_direction(rig), find_focus(rig)));
  const Vec3 origin_m = ground.projection(find_focus(rig));
  const Vec3 toward = ground.projection(rig.cameras[0].world_from_depth.translation()) - origin_m;
  const Vec3 z = toward.norm() > 0.01f ? toward.normalized() : ground.normal().unitOrthogonal();
  Pose old_from_new(Eigen::Translation3f{origin_m});
  old_from_new.linear() << ground.normal().cross(z), ground.normal(), z;
  for (Camera& camera : rig.cameras) camera.world_from_depth = old_from_new.inverse() * camera.world_from_depth;
  rig.up = Vec3::UnitY();
  return floor.has_value();
}

}  // namespace vrecon
