#pragma once

#include <memory>
#include <vrecon/core/files.hpp>
#include <vrecon/core/mesh.hpp>
#include <vrecon/sensor/frame.hpp>

namespace vrecon {

enum class SurfaceMethod : std::uint8_t {
  kNetwork,  ///< GeoNet: closed meshes.
  kTsdf,     ///< Fusion alone: open wherever no camera measured.
};

enum class Device : std::uint8_t { kAuto, kCpu, kCuda };

struct ReconstructorOptions {
  int window = 1;  ///< Frames that go into one mesh. It must be 1.
  SurfaceMethod surface = SurfaceMethod::kNetwork;
  float voxel_m = 0.005f;  ///< From 1 to 20 mm. Time and the number of faces grow with its inverse square.
  Device device = Device::kAuto;
  std::optional<Path> weights_folder;  ///< Instead of the weights that come with vrecon.
};

struct StageTime {
  std::string stage;
  double seconds = 0;
};

struct FrameResult {
  std::int64_t number = 0;
  Mesh mesh;  ///< In the rig's world. Empty if nobody was in the frame; a warning then says why.
  std::vector<std::string> warnings;
  std::vector<StageTime> times;

  /// For each camera: the median distance from its surface to the others', where they see the same part.
  std::vector<std::optional<float>> disagreement_m;
};

/// Frames in, meshes out. It computes on the threads that set_thread_count gave the calling thread.
///
///     Reconstructor reconstructor(source.rig());
///     while (const auto frame = source.next()) use(reconstructor.push(*frame));
///     use(reconstructor.flush());
class Reconstructor {
 public:
  explicit Reconstructor(const Rig& rig, const ReconstructorOptions& options = {});
  ~Reconstructor();
  Reconstructor(Reconstructor&&) noexcept;
  Reconstructor& operator=(Reconstructor&&) noexcept;

  /// Returns the results that have become ready, in order.
  /// Throws an Error if the frame shows that the rig is wrong, and a FrameError if only this frame cannot be made.
  std::vector<FrameResult> push(const FrameSet& frame);

  /// Returns the results that are still held back. Call it after the last frame.
  std::vector<FrameResult> flush();

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace vrecon
