#pragma once

#include <memory>
#include <vrecon/color/baking.hpp>
#include <vrecon/depth/confidence.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/view_alignment.hpp>
#include <vrecon/geometry/cleanup.hpp>
#include <vrecon/geometry/heads.hpp>
#include <vrecon/implicit/observation.hpp>
#include <vrecon/implicit/thin_parts.hpp>
#include <vrecon/option_table.hpp>
#include <vrecon/sensor/intake.hpp>

namespace vrecon {

/// How depth becomes a surface.
enum class SurfaceMethod : std::uint8_t {
  kNetwork,  ///< GeoNet completes the surface, so meshes are closed.
  kTsdf,     ///< The views are only fused, so meshes are open wherever no camera measured.
};

/// How the photos become colours.
enum class ColorMethod : std::uint8_t {
  kNetwork,  ///< ColorNet chooses among the photos.
  kBlend,    ///< The photos are blended with fixed weights, by visibility and angle.
};

inline constexpr Names<SurfaceMethod, 2> kSurfaceNames = {
    {{"network", SurfaceMethod::kNetwork}, {"tsdf", SurfaceMethod::kTsdf}}};
inline constexpr Names<ColorMethod, 2> kColorNames = {
    {{"network", ColorMethod::kNetwork}, {"blend", ColorMethod::kBlend}}};

/// Makes the solid of one frame from what the cameras saw, which lies on the CPU. See make_field().
using FieldFunction = std::function<Field(Observation)>;

/// Says how meshes are made. The defaults suit most captures.
struct ReconstructorOptions {
  int window = 3;  ///< This many frames are fused into each mesh: 1, 3, 5 or 7.

  /// The window is centred on its frame, which so waits for (window - 1) / 2 more. Without look-ahead the window ends
  /// at its frame, and every push gives that frame's mesh.
  bool look_ahead = true;

  SurfaceMethod surface = SurfaceMethod::kNetwork;
  ColorMethod color = ColorMethod::kNetwork;
  float voxel_m = 0.006f;  ///< From 1 to 20 mm. Time and the number of faces grow with its inverse square.
  Device device = Device::kAuto;
  std::optional<Path> weights_folder;  ///< Its networks replace those that come with vrecon.
  SubjectOptions subjects;             ///< How to find the subjects where there are no masks.
  bool refine_poses = true;            ///< Wrong poses are corrected, and so are cameras that move.
  std::optional<int> faces;            ///< Each mesh is simplified to at most this many.
  std::optional<int> texture_px;       ///< The side of a texture that is baked from the photos, from 256 to 8192.

  /// From 1 to 16. Frames that are made side by side keep all cores busy, but come that many pushes later, and each
  /// needs its own memory. Unless it is set, a Reconstructor takes 1 and fuse() up to 4. No mesh depends on it.
  std::optional<int> frames_at_once;

  /// Depth is binned to pixels of about this width, from 2 to 20 mm. The work on each view falls with its square.
  float depth_pixel_m = kDepthPixelM;

  /// Takes GeoNet's place. If frames are made side by side, several threads call it at once.
  FieldFunction field;

  SlidingFusionOptions fusion;
  ViewAlignmentOptions alignment;
  ThinPartOptions thin_parts;
  ConfidenceOptions confidence;
  CleanupOptions cleanup;
  ColoringOptions coloring;
  HeadOptions heads;
  BakingOptions baking;

  /// Returns those of all stages, by names such as "cleanup.smoothing_passes" (docs/settings.md).
  Settings settings();
};

/// Returns the options as the programs, Python and the report know them. `options` must outlive the result.
std::vector<Option> option_table(ReconstructorOptions& options);

/// A set of options for one purpose.
enum class Preset : std::uint8_t {
  kDefault,  ///< These are the defaults of ReconstructorOptions.
  kLive,     ///< These are the fastest that still look right: no window, coarser depth and meshes, and no ColorNet.
};

inline constexpr Names<Preset, 2> kPresetNames = {{{"default", Preset::kDefault}, {"live", Preset::kLive}}};

/// Returns a preset's options, of which any may then be changed.
ReconstructorOptions preset_options(Preset preset);

/// Throws an Error that names an option that is out of range.
void validate(const ReconstructorOptions& options);

/// How many frame numbers a mesh draws on, before and after its own.
struct WindowReach {
  int back = 0, ahead = 0;
};
WindowReach window_reach(const ReconstructorOptions& options);

/// How long one stage of the pipeline took for one frame.
struct StageTime {
  std::string stage;
  double seconds = 0;
};

/// One frame's mesh, and what was noticed in making it.
struct FrameResult {
  std::int64_t number = 0;
  Mesh mesh;                         ///< In the rig's world. Empty if nobody was in the frame; a warning then says why.
  std::optional<std::string> error;  ///< Why this frame could not be made, such as a scene beyond the limits.
  std::optional<float> tracked_share;  ///< The share of its surface that was found in its neighbours, if it has any.
  std::vector<Warning> warnings;
  std::vector<StageTime> times;

  /// For each camera: the median distance from its surface to the others', where they see the same part.
  std::vector<std::optional<float>> disagreement_m;

  Texture texture;  ///< Empty unless one was asked for, and the frame has a photo.
};

/// Takes frames, and gives their meshes. It computes on the threads that set_thread_count gave the calling thread.
///
///     Reconstructor reconstructor(source.rig());
///     reconstructor.survey(source);  // Optional.
///     while (const auto frame = source.next()) use(reconstructor.push(*frame));
///     use(reconstructor.flush());
class Reconstructor {
 public:
  explicit Reconstructor(const Rig& rig, const ReconstructorOptions& options = {});
  ~Reconstructor();
  Reconstructor(Reconstructor&&) noexcept;
  Reconstructor& operator=(Reconstructor&&) noexcept;

  /// Looks at frames from all over a capture, to learn its room and to correct its rig, as Intake::survey does, and has
  /// the source pair its images anew if a camera is out of step. Call it before the first push. Without it, both are
  /// done from the frames as they come.
  Survey survey(FrameSource& source);

  /// Returns the results that have become ready, in order.
  /// The photos are kept until the frame's turn, so moving the frame in saves a copy.
  /// Frame numbers must rise. Throws an Error if the frame does not fit the rig, or shows that the rig is wrong.
  std::vector<FrameResult> push(FrameSet frame);

  /// Returns the results that are still held back. Call it after the last frame; a new capture may follow.
  std::vector<FrameResult> flush();

 private:
  std::unique_ptr<class FramePipeline> pipeline_;
};

}  // namespace vrecon
