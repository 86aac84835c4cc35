#pragma once

#include "calibration/color_alignment.hpp"
#include "calibration/rig_faults.hpp"

namespace vrecon {

/// Keeps a rig right from frames as they come, where nobody can look ahead. It does what find_timeline and
/// align_color_camera do for a stored take, from the frames so far.
class RigFollower {
 public:
  using Disagreements = std::span<const std::optional<float>>;

  struct Change {
    std::optional<int> moved_camera;
    std::optional<Warning> warning;
  };

  explicit RigFollower(const Rig& rig) : given_(rig), rig_(rig), outlines_(rig.cameras.size()) {}

  const Rig& rig() const { return rig_; }

  /// Takes a frame, its maps, which are on the CPU, and each camera's disagreement with the others, as in FrameDiagnostics.
  /// Returns nothing unless rig() has changed.
  std::optional<Change> add(const FrameSet& frame, std::span<const DepthMap> maps, Disagreements disagreements_m);

 private:
  /// Running means of how one camera has agreed with the others.
  struct Habit {
    std::optional<float> disagreement_m;
    float overlap_rate = 0;  ///< The share of frames in which it shared any surface with them.

    bool is_broken_by(std::optional<float> present_m) const;
    void add(std::optional<float> present_m);
  };

  bool refine(const FrameSet& frame, std::span<const DepthMap> maps);
  std::optional<Change> watch(std::int64_t number, std::span<const DepthMap> maps, Disagreements disagreements_m);

  Rig given_;  ///< Corrections are judged against this. It follows the cameras that move.
  Rig rig_;
  std::int64_t frames_seen_ = 0;
  std::vector<Moment> moments_;
  std::vector<OutlineProfiles> outlines_;
  std::array<Habit, kMaxCameras> habits_;
  std::vector<Moment> suspects_;  ///< These are the latest frames, if all of them disagreed.
  int frames_of_rest_ = 0;
};

}  // namespace vrecon
