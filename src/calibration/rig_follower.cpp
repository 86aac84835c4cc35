#include "calibration/rig_follower.hpp"

#include <algorithm>

namespace vrecon {
namespace {

/// The poses are fitted at these counts of frames with a subject: soon, and then again once the subject has moved
/// about.
constexpr std::array<std::int64_t, 10> kFittingFrames = {1, 2, 3, 4, 6, 10, 20, 40, 80, 160};

}  // namespace

std::optional<RigFollower::Change> RigFollower::add(const FrameSet& frame, std::span<const DepthMap> maps,
                                                    float disagreement_m) {
  if (maps.size() < std::min<std::size_t>(2, rig_.cameras.size())) return std::nullopt;
  if (std::optional<Change> change = watch(frame.number, maps, disagreement_m)) return change;
  if (!suspects_.empty() || std::ranges::count(kFittingFrames, ++frames_seen_) == 0 || !refine(frame, maps))
    return std::nullopt;
  usual_disagreement_m_.reset();
  return Change{};
}

bool RigFollower::refine(const FrameSet& frame, std::span<const DepthMap> maps) {
  Rig refined = given_;
  if (rig_.cameras.size() > 1) {
    moments_.push_back(scan_maps(maps));
    refine_poses(refined, moments_, find_room_planes({&frame, 1}, given_));
  }
  for (const DepthMap& map : maps)
    outlines_[map.camera].add(map, frame.views[map.camera].color, given_.cameras[map.camera]);
  bool has_changed = false;
  for (std::size_t c = 0; c < outlines_.size(); ++c) {
    Camera& camera = refined.cameras[c];
    align_color_camera(camera, outlines_[c]);
    has_changed = has_changed || camera.world_from_depth.matrix() != rig_.cameras[c].world_from_depth.matrix() ||
                  camera.color_from_depth.matrix() != rig_.cameras[c].color_from_depth.matrix();
  }
  rig_ = std::move(refined);
  return has_changed;
}

std::optional<RigFollower::Change> RigFollower::watch(std::int64_t number, std::span<const DepthMap> maps,
                                                      float disagreement_m) {
  constexpr std::size_t kWitnessFrames = 3;
  constexpr int kRestFrames =
      30;  // A search takes as long as a frame does, so one that finds nothing is not repeated at once.
  constexpr float kMemory = 0.9f;
  const float usual_m = usual_disagreement_m_.value_or(disagreement_m);
  frames_of_rest_ = std::max(frames_of_rest_ - 1, 0);
  if (moments_.empty() || !is_unusual(disagreement_m, usual_m)) {
    usual_disagreement_m_ = kMemory * usual_m + (1 - kMemory) * disagreement_m;
    suspects_.clear();
    return std::nullopt;
  }
  if (frames_of_rest_ > 0) return std::nullopt;
  suspects_.push_back(scan_maps(maps));
  if (suspects_.size() < kWitnessFrames) return std::nullopt;

  const std::vector<Pose> poses = poses_of(rig_);
  const std::optional<Bump> bump = find_bump(suspects_, poses, misfit_m(moments_, poses), moments_.back());
  if (!bump) {
    suspects_.clear();
    frames_of_rest_ = kRestFrames;
    return std::nullopt;
  }
  // The earlier frames are of the old pose, so the fitting starts over from the present poses.
  for (std::size_t c = 0; c < poses.size(); ++c)
    given_.cameras[c].world_from_depth = rig_.cameras[c].world_from_depth = bump->poses[c];
  moments_ = std::exchange(suspects_, {});
  frames_seen_ = kWitnessFrames;
  return Change{bump->camera,
                describe_bump(rig_.cameras[bump->camera], bump->shift_m, number + 1 - std::int64_t{kWitnessFrames})};
}

}  // namespace vrecon
