#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// Returns the posed photos of a COLMAP model, sorted by name. `folder` holds cameras.bin and images.bin, or else the
/// two as .txt.
std::vector<PosedCamera> read_colmap(const Path& folder);

/// Writes a text model without points, with one camera for each photo.
void write_colmap(const Path& folder, const std::vector<PosedCamera>& cameras);

struct PosedFile {
  PosedCamera camera;
  Path photo;
  std::optional<Path> mask;     ///< Set only if the file of poses names a mask.
  bool may_be_resized = false;  ///< Whether the lens is to be scaled to the size that the photo turns out to have.
};

/// Returns the frames of a transforms.json from Blender, instant-ngp or nerfstudio, sorted by name. A photo is opened
/// only where the file does not give its size.
std::vector<PosedFile> read_transforms(const Path& path);

/// Returns the cameras of LLFF's poses_bounds.npy. The file names no photos: its rows belong to those in the folder
/// images/ beside it, in the order of their names.
std::vector<PosedFile> read_llff(const Path& path);

/// The photos that have a usable pose, and why each of some others has none.
struct Poses {
  std::vector<PosedFile> files;
  std::map<Path, std::string> reason_by_photo;
};

/// Reads the capture's COLMAP model or, failing that, its transforms.json or its poses_bounds.npy.
Poses read_poses(const Path& folder);

/// Returns whether each photo is used. Up to kMaxPhotos of the object are chosen by farthest-point sampling of their
/// viewing directions. The photos of the room alone that this comes across are kept besides, up to as many again.
/// `shows_object` is asked only where there is a choice to make, since it has to read a mask.
std::vector<bool> choose_photos(const std::vector<PosedFile>& files,
                                const std::function<bool(const PosedFile&)>& shows_object);

}  // namespace vrecon
