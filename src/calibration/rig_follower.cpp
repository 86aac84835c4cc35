#include "calibration/rig_follower.hpp"

#include <algorithm>

namespace vrecon {
namespace {

/// The poses are fitted at these counts of frames with a subject: soon, and then again once the subject has moved
/// about.
constexpr std::array<std::int64_t, 10> kFittingFrames = {1, 2, 3, 4, 6, 10, 20, 40, 80, 160};

}  // namespace

bool RigFollower::RunningResidual::is_outlier(std::optional<float> present_m) const {
  constexpr float kDependableRate = 0.6f;
  if (!present_m) return overlap_rate > kDependableRate;
  return disagreement_m && is_unusual(*present_m, *disagreement_m);
}

void RigFollower::RunningResidual::add(std::optional<float> present_m) {
  constexpr float kSmoothingWeight = 0.1f;
  overlap_rate = std::lerp(overlap_rate, float(present_m.has_value()), kSmoothingWeight);
  if (present_m) disagreement_m = std::lerp(disagreement_m.value_or(*present_m), *present_m, kSmoothingWeight);
}

std::optional<RigFollower::Change> RigFollower::add(const FrameSet& frame, std::span<const DepthMap> maps,
                                                    Disagreements disagreements_m) {
  if (maps.size() < std::min<std::size_t>(2, rig_.cameras.size())) return std::nullopt;
  if (std::optional<Change> change = detect_bump(frame.number, maps, disagreements_m)) return change;
  if (!outlier_frames_.empty() || std::ranges::count(kFittingFrames, ++frames_seen_) == 0 || !refine(frame, maps))
    return std::nullopt;
  for (RunningResidual& residual : residuals_) residual.disagreement_m.reset();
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

std::optional<RigFollower::Change> RigFollower::detect_bump(std::int64_t number, std::span<const DepthMap> maps,
                                                            Disagreements disagreements_m) {
  constexpr std::size_t kConfirmationFrames = 3;
  // A search takes as long as a frame does, so one that finds nothing is not repeated at once.
  constexpr int kCooldownFrames = 30;
  cooldown_frames_ = std::max(cooldown_frames_ - 1, 0);
  const auto is_off = [&](const DepthMap& map) {
    return residuals_[map.camera].is_outlier(disagreements_m[map.camera]);
  };
  if (moments_.empty() || std::ranges::none_of(maps, is_off)) {
    for (const DepthMap& map : maps) residuals_[map.camera].add(disagreements_m[map.camera]);
    outlier_frames_.clear();
    return std::nullopt;
  }
  if (cooldown_frames_ > 0) return std::nullopt;
  outlier_frames_.push_back(scan_maps(maps));
  if (outlier_frames_.size() < kConfirmationFrames) return std::nullopt;

  const std::vector<Pose> poses = poses_of(rig_);
  const std::optional<Bump> bump = find_bump(outlier_frames_, poses, misfit_m(moments_, poses), moments_.back());
  if (!bump) {
    outlier_frames_.clear();
    cooldown_frames_ = kCooldownFrames;
    return std::nullopt;
  }
  // The earlier frames are of the old pose, so the fitting starts over from the present poses.
  for (std::size_t c = 0; c < poses.size(); ++c)
    given_.cameras[c].world_from_depth = rig_.cameras[c].world_from_depth = bump->poses[c];
  moments_ = std::exchange(outlier_frames_, {});
  frames_seen_ = kConfirmationFrames;
  return Change{bump->camera, describe_bump(rig_.cameras[bump->camera], bump->shift_m,
                                            number + 1 - std::int64_t{kConfirmationFrames})};
}

}  // namespace vrecon
