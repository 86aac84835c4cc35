#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/take/tracker.hpp>

namespace vrecon {

struct TakeWriterOptions {
  float fps = 30;
  TakeOptions take;
  Vec3 up = Vec3::UnitY();     ///< In the meshes' frame.
  Vec3 front = Vec3::UnitZ();  ///< The side from which players first show the take.
  std::optional<Path> audio;   ///< A sound file, or a video with sound.
  double audio_offset_ms = 0;  ///< The sound starts this long after the first frame.
};

/// Tracks any meshes, one for each frame and in metres, into a take file (docs/takes.md). They need not share their
/// faces. Its memory does not grow with the take. Link vrecon::io.
///
///     TakeWriter take("take.mp4", {.fps = 30});
///     for (const Path& file : files) {
///       const TexturedMesh mesh = read_mesh(file);
///       take.add(mesh, mesh.texture);
///     }
///     take.finish();
class TakeWriter {
 public:
  /// Throws an Error now for whatever would refuse the take, such as a file at `path` that is not an earlier take.
  explicit TakeWriter(Path path, const TakeWriterOptions& options = {});

  /// Unless finish() was called, it saves the frames so far if it can, but then replaces no file.
  ~TakeWriter();
  TakeWriter(const TakeWriter&) = delete;
  TakeWriter& operator=(const TakeWriter&) = delete;

  /// Adds the next frame, with a texture, vertex colours or neither. One without faces shows nobody. If the mesh is
  /// refused with an Error, the take stays as it was.
  void add(const Mesh& mesh, const Texture& texture = {});

  /// Does the same for a mesh that has its photos, which give a sharper texture than vertex colours.
  void add(const Painter& frame);

  /// Writes the file, and returns what is amiss with the sound. Throws an Error if no frame has a mesh.
  std::vector<Warning> finish();

 private:
  class State;
  State& state();

  std::unique_ptr<State> state_;
};

}  // namespace vrecon
