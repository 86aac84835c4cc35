#pragma once

#include <vrecon/core/progress.hpp>
#include <vrecon/io/still_sequence.hpp>
#include <vrecon/mesh_stream.hpp>

/// A capture in, a folder of meshes out. Link vrecon::vrecon.
///
///     const FuseSummary summary = fuse({.capture = {"capture"}, .output = {.format = MeshFormat::kGlb}}, "out");
namespace vrecon {

class MeshServer;

/// docs/export.md describes the formats. kTake is one small file of tracked meshes, with a video texture and sound.
enum class MeshFormat : std::uint8_t { kPly, kObj, kGlb, kUsd, kTake };

inline constexpr Names<MeshFormat, 5> kMeshFormatNames = {{{"ply", MeshFormat::kPly},
                                                           {"obj", MeshFormat::kObj},
                                                           {"glb", MeshFormat::kGlb},
                                                           {"usd", MeshFormat::kUsd},
                                                           {"take", MeshFormat::kTake}}};

/// A take of one person has this many faces, and a texture of this side, unless the ReconstructorOptions ask for
/// others. That is the largest texture that H.264's level 4, which every phone decodes, allows at 30 frames a second.
/// Larger subjects get more of both.
inline constexpr int kTakeFaces = 20000, kTakeTexturePx = 1408;

struct OutputOptions {
  MeshFormat format = MeshFormat::kPly;

  /// Keep the frames that the folder already has. It is an Error if they are of another capture or other options.
  bool resume = false;

  /// For MeshFormat::kTake: a sound file, or a video with sound. Without one, the run keeps the sound that it has, or
  /// else takes a recording's own.
  std::optional<Path> audio;

  /// The sound starts this long after frame 0, or before it if this is negative. Unless it is set, it is 0 for new
  /// `audio`, and otherwise stays as the run has it.
  std::optional<double> audio_offset_ms;

  /// If there is one, it shows each mesh as well. A stored capture is then played at its own rate, as cameras would
  /// give it, and the frames that come too late are left out of the folder too. Meshes that the run has already stay.
  MeshServer* server = nullptr;
};

struct FuseSummary {
  std::int64_t frames = 0, meshes = 0;
  double seconds = 0;
  std::vector<std::string> warnings;  ///< Each once, with the frames that it concerns.
  std::vector<std::string> errors;    ///< One for each cause that frames had to be skipped for.
  std::int64_t kept = 0;              ///< Of the frames, those that a resumed run found done.
  std::vector<std::string> moves;     ///< Those of the warnings that say where earlier files were moved to.
};

/// Reconstructs every frame of `source` into the folder `out`: the meshes, report.json, preview.png and index.html
/// (docs/programs.md). The next frame is read, and the last one written, while one is computed.
/// Calls with the same capture and options, even on several machines at once, add to one result. Any other result is
/// first moved into a subfolder. It throws before it starts if a file that vrecon did not write is in the way.
FuseSummary fuse(FrameSource& source, const Path& out, const ReconstructorOptions& options = {},
                 const Progress& progress = {}, const OutputOptions& output = {});

/// Fuses all shots of a still scene into one open mesh, named after the first. Of the options it takes the voxel size
/// and the number of faces.
FuseSummary fuse(const StillSequence& sequence, const Path& out, const ReconstructorOptions& options,
                 const Progress& progress = {}, const OutputOptions& output = {});

/// All that vrecon-fuse is told.
struct FuseJob {
  std::vector<Path> capture;     ///< What open_capture takes, or a still scene.
  std::vector<Path> background;  ///< Optional: a capture of the empty room.
  OpenOptions reading;
  ReconstructorOptions reconstruction;
  OutputOptions output;
};
FuseSummary fuse(const FuseJob& job, const Path& out, const Progress& progress = {});

/// Shows the job's meshes on a server, and writes nothing. It returns when live cameras stop. A stored capture is
/// played at its own rate, again and again, until `progress` throws. `warn` is told what is noticed about the capture
/// as a whole, and about its frames, once for each cause.
void watch(const FuseJob& job, MeshServer& server, const std::function<void(const std::string&)>& warn,
           const Progress& progress = {});

}  // namespace vrecon
