#pragma once

#include <vrecon/camera/frame.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/io/mesh_file.hpp>

/// What vrecon-fuse wrote, in another format. Link vrecon::files.
///
///     convert("out/take.mp4", "for-blender", {.format = MeshFormat::kUsd});
namespace vrecon {

/// A take can be made only from the capture, so it is not among the formats to convert to.
inline constexpr Names<MeshFormat, 4> kConvertFormatNames = {
    {kMeshFormatNames[0], kMeshFormatNames[1], kMeshFormatNames[2], kMeshFormatNames[3]}};

struct ConvertOptions {
  MeshFormat format = MeshFormat::kPly;  ///< kGlb and kUsd give one animated file, and the others files for each frame.
  FrameRange frames;
};

struct ConvertSummary {
  std::int64_t meshes = 0;
  std::vector<Warning> warnings;
};

/// Converts a take.mp4, or a folder that vrecon-fuse wrote, into the folder `out` (docs/export.md). It replaces no
/// file: it throws an Error at the first that is there with other contents.
ConvertSummary convert(const Path& source, const Path& out, const ConvertOptions& options = {},
                       const Progress& progress = {});

}  // namespace vrecon
