#pragma once

#include <map>
#include <memory>
#include <vrecon/depth/depth_map.hpp>
#include <vrecon/segmentation/stage_options.hpp>

namespace vrecon {

class SubjectSegmenter;

struct Findings {
  std::vector<std::string> warnings;
  std::vector<std::optional<float>> disagreement_m;  ///< For each camera of the rig.
};

/// What a look at the whole capture brought.
struct Survey {
  std::vector<float> corrections_m;  ///< For each camera, how far the correction of its pose moves the subject.
  std::vector<std::string> warnings;
  Vec3 up = Vec3::UnitY();  ///< In the world: the rig's, or else the floor's normal, or else an estimate.

  /// Digests, by which a later run can tell that it has the same capture and goes on from the same survey. Frames that
  /// show nothing, or the same as another, are left out, since any take may have those.
  std::map<std::int64_t, std::uint64_t> frames;
  std::uint64_t outcome = 0;
};

/// Checks and prepares the frames of one rig. Link vrecon::core.
///
/// A depth or a pose that cannot be right is an Error until a frame, or one of the survey, has shown it to be right.
/// After that it is the frame's fault, such as a person who walks up to a camera, and only a warning.
///
///     Intake intake(rig);
///     std::vector<DepthMap> maps;
///     intake.prepare(frame, maps);  // For fuse_tsdf, fuse_window or Observation::encode.
class Intake {
 public:
  explicit Intake(const Rig& rig, StageOptions options = {}, Device device = Device::kCpu);

  /// Learns the room, if some of these frames have no masks, and if asked corrects the poses. Without a survey, the
  /// room is learnt from the first frame that needs it.
  Survey survey(std::vector<FrameSet> frames, bool correct_poses);

  /// The same cameras in a frame whose +Y is up and whose origin is among them.
  const Rig& upright_rig() const { return upright_; }
  const Pose& world_from_upright() const { return world_from_upright_; }

  /// Fills `maps` with the usable views, in the upright frame and on the device. Finding the subjects where there are
  /// no masks, and the checks, are done on the CPU.
  Findings prepare(const FrameSet& given, std::vector<DepthMap>& maps);

 private:
  void set_upright();
  void consult_survey();
  void check_fit(std::span<const DepthMap> maps, Findings& findings);

  Rig rig_, upright_;
  StageOptions stage_options_;
  Device device_;
  std::shared_ptr<SubjectSegmenter> stage_;
  std::vector<FrameSet> surveyed_;  ///< Until a doubt arises.
  FrameSet masked_;                 ///< The last frame that had no masks, with them.
  Pose world_from_upright_ = Pose::Identity();
  std::vector<bool> depth_proven_, pose_proven_, had_color_;
};

}  // namespace vrecon
