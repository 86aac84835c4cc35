#pragma once

#include <vrecon/sensor/depth_map.hpp>

namespace vrecon {

struct Findings {
  std::vector<std::string> warnings;
  std::vector<std::optional<float>> disagreement_m;  ///< For each camera of the rig.
};

/// Checks and prepares the frames of one rig.
///
/// A depth or a pose that cannot be right is an Error until a frame has shown it to be right. After that it is the
/// frame's fault, such as a person who walks up to a camera, and only a warning.
class Intake {
 public:
  explicit Intake(const Rig& rig);

  /// The same cameras in a frame whose +Y is up and whose origin is among them.
  const Rig& upright_rig() const { return upright_; }
  const Pose& world_from_upright() const { return world_from_upright_; }

  /// Fills `maps` with the usable views, in the upright frame, reusing their memory.
  Findings prepare(const FrameSet& frame, std::vector<DepthMap>& maps);

 private:
  void check_fit(std::span<const DepthMap> maps, Findings& findings);

  Rig rig_, upright_;
  Pose world_from_upright_ = Pose::Identity();
  std::vector<bool> depth_proven_, pose_proven_, had_color_;
};

}  // namespace vrecon
