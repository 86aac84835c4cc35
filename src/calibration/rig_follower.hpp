#pragma once

#include "calibration/color_alignment.hpp"
#include "calibration/rig_faults.hpp"

namespace vrecon {

/// Keeps a rig right from frames as they come, where nobody can look ahead. It does what find_timeline and
/// align_color_camera do for a stored take, from the frames so far.
class RigFollower {
 public:
  struct Change {
    std::optional<int> moved_camera;
    std::optional<std::string> warning;
  };

  explicit RigFollower(const Rig& rig) : given_(rig), rig_(rig), outlines_(rig.cameras.size()) {}

  const Rig& rig() const { return rig_; }

  /// Takes a frame and its maps, which are on the CPU. `disagreement_m` is the largest of the cameras' in this frame.
  /// Returns nothing unless rig() has changed.
  std::optional<Change> add(const FrameSet& frame, std::span<const DepthMap> maps, float disagreement_m);

 private:
  bool refine(const FrameSet& frame, std::span<const DepthMap> maps);
  std::optional<Change> watch(std::int64_t number, std::span<const DepthMap> maps, float disagreement_m);

  Rig given_;  ///< Corrections are judged against this. It follows the cameras that move.
  Rig rig_;
  std::int64_t frames_seen_ = 0;
  std::vector<Moment> moments_;
  std::vector<OutlineProfiles> outlines_;
  std::optional<float> usual_disagreement_m_;
  std::vector<Moment> suspects_;  ///< These are the latest frames, if all of them disagreed.
  int frames_of_rest_ = 0;
};

}  // namespace vrecon
