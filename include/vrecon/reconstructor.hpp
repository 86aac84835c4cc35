#pragma once

#include <memory>
#include <vrecon/core/files.hpp>
#include <vrecon/core/names.hpp>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/texture.hpp>
#include <vrecon/sensor/intake.hpp>

namespace vrecon {

enum class SurfaceMethod : std::uint8_t {
  kNetwork,  ///< GeoNet: closed meshes.
  kTsdf,     ///< Fusion alone: open wherever no camera measured.
};

enum class ColorMethod : std::uint8_t {
  kNetwork,  ///< ColorNet.
  kBlend,    ///< Fixed weights, by visibility and angle.
};

inline constexpr Names<SurfaceMethod, 2> kSurfaceNames = {
    {{"network", SurfaceMethod::kNetwork}, {"tsdf", SurfaceMethod::kTsdf}}};
inline constexpr Names<ColorMethod, 2> kColorNames = {
    {{"network", ColorMethod::kNetwork}, {"blend", ColorMethod::kBlend}}};

struct ReconstructorOptions {
  int window = 3;  ///< Frames that are fused into each mesh: 1, 3, 5 or 7.

  /// The window is centred on its frame, which so waits for (window - 1) / 2 more. Without look-ahead the window ends
  /// at its frame, and every push gives that frame's mesh.
  bool look_ahead = true;

  SurfaceMethod surface = SurfaceMethod::kNetwork;
  ColorMethod color = ColorMethod::kNetwork;
  float voxel_m = 0.005f;  ///< From 1 to 20 mm. Time and the number of faces grow with its inverse square.
  Device device = Device::kAuto;
  std::optional<Path> weights_folder;  ///< Its networks replace those that come with vrecon.
  StageOptions stage;                  ///< For frames without masks.
  bool refine_poses = true;            ///< In Reconstructor::survey.
  std::optional<int> faces;            ///< Each mesh is simplified to at most this many.
  std::optional<int> texture_px;       ///< The side of a texture that is baked from the photos, from 256 to 8192.

  /// From 1 to 16. Frames that are made side by side keep all cores busy, but come that many pushes later, and each
  /// needs its own memory. Unless it is set, a Reconstructor takes 1 and fuse() up to 4. No mesh depends on it.
  std::optional<int> frames_at_once;
};

/// Throws an Error that names an option that is out of range.
void validate(const ReconstructorOptions& options);

/// How many frame numbers a mesh draws on, before and after its own.
struct WindowReach {
  int back = 0, ahead = 0;
};
WindowReach window_reach(const ReconstructorOptions& options);

struct StageTime {
  std::string stage;
  double seconds = 0;
};

struct FrameResult {
  std::int64_t number = 0;
  Mesh mesh;                         ///< In the rig's world. Empty if nobody was in the frame; a warning then says why.
  std::optional<std::string> error;  ///< Why this frame could not be made, such as a scene beyond the limits.
  std::optional<float> tracked_share;  ///< Of its surface, in the neighbouring frames; none if it had none.
  std::vector<std::string> warnings;
  std::vector<StageTime> times;

  /// For each camera: the median distance from its surface to the others', where they see the same part.
  std::vector<std::optional<float>> disagreement_m;

  Texture texture;  ///< Empty unless one was asked for, and the frame has a photo.
};

/// Frames in, meshes out. It computes on the threads that set_thread_count gave the calling thread.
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

  /// Looks at a few frames from all over a capture, to learn its room and to correct slightly wrong poses. Call it
  /// before the first push. Without it poses stay as given, and the room is learnt from the first frame.
  Survey survey(FrameSource& source);

  /// Returns the results that have become ready, in order.
  /// The photos are kept until the frame's turn, so moving the frame in saves a copy.
  /// Frame numbers must rise. Throws an Error if the frame does not fit the rig, or shows that the rig is wrong.
  std::vector<FrameResult> push(FrameSet frame);

  /// Returns the results that are still held back. Call it after the last frame; a new take may follow.
  std::vector<FrameResult> flush();

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace vrecon
