#pragma once

#include <vrecon/folder_sink.hpp>
#include <vrecon/io/still_sequence.hpp>
#include <vrecon/mesh_stream.hpp>

/// A capture in, a folder of meshes out. Link vrecon::vrecon.
///
///     const FuseSummary summary = fuse({.capture = {"capture"}, .output = {.format = MeshFormat::kGlb}}, "out");
namespace vrecon {

/// Feeds the meshes of `source` to a FolderSink for `out`, and to the output's server if it has one.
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
/// Returns all of the job's options but the capture, which the job must outlive.
std::vector<Option> option_table(FuseJob& job);

FuseSummary fuse(const FuseJob& job, const Path& out, const Progress& progress = {});

/// Shows the job's meshes on a server, and writes nothing. It returns when live cameras stop. A stored capture is
/// played at its own rate, again and again, until `progress` throws. `warn` is told what is noticed about the capture
/// as a whole, and about its frames, once for each cause.
void watch(const FuseJob& job, MeshServer& server, const std::function<void(const Warning&)>& warn,
           const Progress& progress = {});

}  // namespace vrecon
