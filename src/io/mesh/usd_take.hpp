#pragma once

#include <vrecon/io/mesh_file.hpp>

/// A take as one time-sampled USD stage, take.usda, whose frames are value clips in the folder take/ beside it. So
/// frames can be written one by one and on many machines, and a program loads only those it shows.
namespace vrecon {

inline constexpr const char* kUsdStageFile = "take.usda";
inline constexpr const char* kUsdFolder = "take";
inline constexpr const char* kUsdManifestFile = "take/manifest.usda";

/// Returns the files take/NNNNNN.usda, and .jpg if there is a texture, turned so that `up` is +Y.
std::vector<FileContents> encode_usd_frame(const Path& out, std::int64_t number, const Mesh& mesh,
                                           const Texture& texture, const Vec3& up);

/// What the stage needs to know about a frame whose clip has been written.
struct UsdFrame {
  std::int64_t number = 0, vertices = 0;
  bool textured = false;
};

/// Writes the stage and its manifest into the folder `out`. There must be at least one frame, and they must be in
/// order. Where a number is missing, the subject is invisible.
void write_usd_stage(const Path& out, std::span<const UsdFrame> frames, float fps);

}  // namespace vrecon
