#pragma once

#include <vrecon/sensor/intake.hpp>

namespace vrecon {

/// Holds each frame against the rig. A depth or a pose that cannot be right is an Error until some frame has shown it
/// to be right, and after that a warning.
class FrameChecks {
 public:
  explicit FrameChecks(std::size_t cameras) : depth_proven_(cameras), pose_proven_(cameras), had_color_(cameras) {}

  /// Keeps frames, with masks, that may prove the rig right if a doubt arises. Then a range of frames is not refused
  /// where a whole run goes on.
  void hold_as_proof(std::vector<FrameSet> frames) { proof_ = std::move(frames); }

  /// `steps` and `maps` are what prepare_views made of the frame. The maps are on the CPU.
  FrameDiagnostics check(const FrameSet& given, const Rig& rig, std::span<const Emptied> steps, std::span<const DepthMap> maps);

 private:
  void consult_proof(const Rig& rig);
  void check_view(const View& view, std::size_t camera, const Rig& rig, Emptied step, FrameDiagnostics& findings);
  void check_fit(std::span<const DepthMap> maps, const Rig& rig, FrameDiagnostics& findings);

  std::vector<FrameSet> proof_;
  std::vector<bool> depth_proven_, pose_proven_, had_color_;
};

}  // namespace vrecon
