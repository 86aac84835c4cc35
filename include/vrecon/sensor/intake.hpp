#pragma once

#include <map>
#include <memory>
#include <vrecon/depth/depth_map.hpp>
#include <vrecon/segmentation/stage_options.hpp>

namespace vrecon {

/// What was noticed about one frame.
struct Findings {
  std::vector<std::string> warnings;

  /// For each camera, the median distance from its surface to the others', if they see some of the same.
  std::vector<std::optional<float>> disagreement_m;
};

/// What a look at the whole capture brought.
struct Survey {
  std::vector<float> corrections_m;  ///< For each camera, how far the correction of its pose moves the subject.
  std::vector<std::string> warnings;
  Vec3 up = Vec3::UnitY();  ///< This is the rig's, or else is found from the floor and the people. It is in the world.

  /// Digests, by which a later run can tell that it has the same capture and goes on from the same survey. Frames that
  /// show nothing, or the same as another, are left out, since any take may have those.
  std::map<std::int64_t, std::uint64_t> frames;
  std::uint64_t outcome = 0;

  std::vector<float> color_corrections_rad;  ///< For each camera, the angle by which its colour camera was turned.

  /// This shows what is kept and what is dropped in each camera's view of one frame. It is empty if there are masks.
  Image<Rgb> subjects_picture;

  /// The largest area that the subjects turn toward any camera, in the frames that were looked at.
  float silhouette_m2 = 0;
};

/// Checks and prepares the frames of one rig: it finds the subjects where there are no masks, cleans the depth, and can
/// keep the poses right. Link vrecon::core.
///
/// A depth or a pose that cannot be right is an Error until a frame, or one of the survey, has shown it to be right.
/// After that it is the frame's fault, such as a person who walks up to a camera, and only a warning.
///
///     Intake intake(rig);
///     std::vector<DepthMap> maps;
///     intake.prepare(frame, maps);  // For fuse_tsdf, fuse_window or an Observation.
class Intake {
 public:
  /// With `follow_rig`, the poses are corrected from the frames as they come, unless a survey has covered the whole
  /// take. `pixel_m` is as for prepare_depth().
  explicit Intake(const Rig& rig, StageOptions options = {}, Device device = Device::kCpu, bool follow_rig = false,
                  float pixel_m = kDepthPixelM);
  ~Intake();
  Intake(Intake&&) noexcept;
  Intake& operator=(Intake&&) noexcept;

  /// Looks at frames from all over a capture, to learn its room if it has no masks. With `correct_rig` it also corrects
  /// the poses, finds cameras that move in mid-take, and has the source pair anew those that are out of step.
  /// Without a survey, the room is learnt from the frames as they come.
  Survey survey(FrameSource& source, bool correct_rig);

  /// Does the same from these frames alone.
  Survey survey(std::vector<FrameSet> frames, bool correct_rig);

  /// Returns the cameras as they stood in the last frame prepared, in a frame whose +Y is up and whose origin is among
  /// them. That frame is settled by the survey, or else by the first call of prepare().
  const Rig& upright_rig() const;
  const Pose& world_from_upright() const;

  /// Fills `maps` with the usable views, in the upright frame and on the device. Finding the subjects, and the checks,
  /// are done on the CPU.
  Findings prepare(const FrameSet& given, std::vector<DepthMap>& maps);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace vrecon
