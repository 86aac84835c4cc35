#pragma once

#include <map>
#include <memory>
#include <vrecon/camera/frame_source.hpp>
#include <vrecon/depth/depth_map.hpp>
#include <vrecon/segmentation/subject_finder.hpp>

namespace vrecon {

struct FrameDiagnostics {
  std::vector<Warning> warnings;
  /// For each camera, the median distance from its surface to the others', if they see some of the same.
  std::vector<std::optional<float>> disagreement_m;
};

/// A frame that is ready for all later stages. They work in an upright frame, whose +Y is up and whose origin is among
/// the cameras.
struct PreparedFrame {
  std::int64_t number = 0;
  Rig rig;  ///< How the cameras stood in this frame, in the upright frame.
  Pose world_from_upright = Pose::Identity();
  std::vector<DepthMap> maps;                             ///< Of the cameras that have depth on a subject.
  std::shared_ptr<const std::vector<Image<Rgb>>> photos;  ///< One for each camera, which may be empty.
  FrameDiagnostics diagnostics;
};

/// What Intake::survey() found out about a capture.
struct Survey {
  std::vector<float> corrections_m;  ///< For each camera, how far the correction of its pose moves the subject.
  std::vector<Warning> warnings;
  Vec3 up = Vec3::UnitY();  ///< In the world: the rig's, or else found from the floor and the people.
  /// Digests, by which a later run can tell that it has the same capture and goes on from the same survey. Frames that
  /// show nothing, or the same as another, are left out, since any capture may have those.
  std::map<std::int64_t, std::uint64_t> frames;
  std::uint64_t outcome = 0;
  std::vector<float> color_corrections_rad;  ///< For each camera, the angle by which its colour camera was turned.
  /// What is kept and what is dropped in each camera's view of one frame. It is empty if there are masks.
  Image<Rgb> subjects_picture;
  /// The largest area that the subjects turn toward any camera, in the frames that were looked at.
  float silhouette_m2 = 0;
  /// Give these to FrameStore::shift_views(), to bring cameras that are whole frames out of step back into it.
  std::vector<ViewShifts> view_shifts;
};

struct IntakeOptions {
  SubjectOptions subjects{};
  /// Wrong poses are corrected, and so are cameras that move: by the survey, or else from the frames as they come.
  bool refine_poses = false;
  float depth_pixel_m = kDepthPixelM;  ///< Depth is binned to pixels of about this width, from 2 to 20 mm.
  Device device = Device::kCpu;        ///< The maps lie there. Finding the subjects, and the checks, run on the CPU.
};

/// Checks and prepares the frames of one rig: it finds the subjects where there are no masks, cleans the depth, and can
/// keep the poses right. Link vrecon::core.
///
/// A depth or a pose that cannot be right is an Error until a frame, or one of the survey, has shown it to be right.
/// After that it is the frame's fault, such as a person who walks up to a camera, and only a warning.
///
///     Intake intake(rig);
///     const PreparedFrame prepared = intake.prepare(frame);  // For fuse_tsdf, fuse_window or an Observation.
class Intake {
 public:
  explicit Intake(const Rig& rig, IntakeOptions options = {});
  ~Intake();
  Intake(Intake&&) noexcept;
  Intake& operator=(Intake&&) noexcept;

  /// Looks at frames from all over a capture, to learn its room if it has no masks, and to correct the rig if the
  /// options ask for that. It leaves the source as it is. Without a survey, both are done from the frames as they come.
  Survey survey(FrameSource& source);

  /// Does the same from these frames alone.
  Survey survey(std::vector<FrameSet> frames);

  /// Moving the frame in saves a copy of its photos.
  PreparedFrame prepare(FrameSet frame);

  /// Does the same for the depth alone.
  FrameDiagnostics prepare(const FrameSet& frame, std::vector<DepthMap>& maps);

  /// As in the frame that was prepared last. The upright frame is settled by the survey, or else by the first call of
  /// prepare().
  const Rig& upright_rig() const;
  const Pose& world_from_upright() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace vrecon
