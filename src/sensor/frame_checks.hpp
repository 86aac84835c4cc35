#pragma once

#include <vrecon/sensor/intake.hpp>

namespace vrecon {

/// Checks each frame against the rig. A depth or a pose that cannot be right is an Error until some frame has shown it
/// to be right, and after that a warning.
class FrameChecks {
 public:
  /// If a frame fails a check, these frames, which have masks, may still show the rig to be right. So a range of frames
  /// is not refused where a run over the whole capture would go on.
  void set_reference_frames(std::vector<FrameSet> frames) { reference_frames_ = std::move(frames); }

  /// `statuses` and `maps` are what prepare_views made of the frame. The maps are on the CPU.
  FrameDiagnostics check(const FrameSet& given, const Rig& rig, std::span<const PrepareStatus> statuses,
                         std::span<const DepthMap> maps);

 private:
  void check_reference_frames(const Rig& rig);
  void check_view(const View& view, std::size_t camera, const Rig& rig, PrepareStatus status,
                  FrameDiagnostics& diagnostics);
  void check_fit(std::span<const DepthMap> maps, const Rig& rig, FrameDiagnostics& diagnostics);

  std::vector<FrameSet> reference_frames_;
  std::array<bool, kMaxCameras> depth_verified_{}, pose_verified_{}, had_color_{};
};

}  // namespace vrecon
