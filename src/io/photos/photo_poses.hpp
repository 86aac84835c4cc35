#pragma once

#include <optional>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// Returns the posed photos of a COLMAP model, sorted by name. `folder` holds cameras.bin and images.bin, or else the
/// two as .txt.
std::vector<PosedCamera> read_colmap(const Path& folder);

/// Writes a text model without points, with one camera for each photo.
void write_colmap(const Path& folder, const std::vector<PosedCamera>& cameras);

/// A photo that has a pose, and its files.
struct PosedFile {
  PosedCamera camera;
  Path photo;
  std::optional<Path> mask;  ///< It is set only if the file of poses names a mask.
};

/// Returns the frames of a transforms.json from Blender, instant-ngp or nerfstudio, sorted by name. A photo is opened
/// only where the file does not give its size.
std::vector<PosedFile> read_transforms(const Path& path);

}  // namespace vrecon
