#pragma once

#include <vrecon/core/progress.hpp>
#include <vrecon/io/still_sequence.hpp>
#include <vrecon/reconstructor.hpp>

namespace vrecon {

struct FuseSummary {
  std::int64_t frames = 0, meshes = 0;
  double seconds = 0;
  std::vector<std::string> warnings;  ///< Each once, with the frames that it concerns.
  std::vector<std::string> errors;    ///< One for each frame that had to be skipped.
};

/// Reconstructs every frame of `source` into the folder `out`: NNNNNN.ply, report.json and preview.png
/// (docs/programs.md). The next frame is read, and the last one written, while one is computed.
/// It replaces only files that vrecon wrote, and throws before it starts if another is in the way.
FuseSummary fuse(FrameSource& source, const Path& out, const ReconstructorOptions& options = {},
                 const Progress& progress = {});

/// Fuses all shots of a still scene into one open mesh, named after the first, with the same report and preview.
/// Of the options it takes the voxel size; the surface must be SurfaceMethod::kTsdf.
FuseSummary fuse(const StillSequence& sequence, const Path& out, const ReconstructorOptions& options,
                 const Progress& progress = {});

}  // namespace vrecon
