#pragma once

#include "calibration/color_alignment.hpp"
#include "calibration/rig_faults.hpp"

namespace vrecon {

/// Keeps a rig right from frames as they come, where nobody can look ahead. It does what find_timeline and
/// align_color_camera do for a stored capture, from the frames so far.
class RigFollower {
 public:
  using Disagreements = std::span<const std::optional<float>>;

  struct Change {
    std::optional<int> moved_camera;
    Warning warning;  ///< About the camera that moved, if one did.
  };

  explicit RigFollower(const Rig& rig) : given_(rig), rig_(rig), outlines_(rig.cameras.size()) {}

  const Rig& rig() const { return rig_; }

  /// `maps` are the frame's, on the CPU, and `disagreements_m` is as in FrameDiagnostics. Returns nothing unless rig()
  /// has changed.
  std::optional<Change> add(const FrameSet& frame, std::span<const DepthMap> maps, Disagreements disagreements_m);

 private:
  /// Running means of how one camera has agreed with the others.
  struct RunningResidual {
    std::optional<float> disagreement_m;
    float overlap_rate = 0;  ///< The share of frames in which it shared any surface with them.

    bool is_outlier(std::optional<float> present_m) const;
    void add(std::optional<float> present_m);
  };

  bool refine(const FrameSet& frame, std::span<const DepthMap> maps);
  std::optional<Change> detect_bump(std::int64_t number, std::span<const DepthMap> maps, Disagreements disagreements_m);

  Rig given_;  ///< Corrections are judged against this. It follows the cameras that move.
  Rig rig_;
  std::int64_t frames_seen_ = 0;
  std::vector<Moment> moments_;
  std::vector<OutlineProfiles> outlines_;
  std::array<RunningResidual, kMaxCameras> residuals_;
  std::vector<Moment> outlier_frames_;  ///< The latest frames, if all of them disagreed.
  int cooldown_frames_ = 0;
};

}  // namespace vrecon
