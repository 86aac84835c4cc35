#pragma once

#include <vrecon/camera/photo.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>

namespace vrecon {

/// The photos of a mirror object's capture.
struct PhotoFolder {
  /// A photo that is in the folder or among the poses, but is not used.
  struct LeftOut {
    std::string name, reason;
  };

  std::vector<Photo> photos;
  std::vector<LeftOut> left_out;
};

/// Reads the poses, images/ and masks/ of a capture as docs/mirrors.md describes it, and crops each photo. Of more than
/// kMaxPhotos photos it keeps those that are spread most widely.
PhotoFolder read_photo_folder(const Path& folder, const Progress& progress = {});

/// Returns the capture's panorama.hdr or panorama.exr. Throws unless it has exactly one of them.
Path find_panorama(const Path& folder);

/// Reads an equirectangular panorama. Throws if the file does not hold linear light.
Image<Vec3> read_panorama(const Path& path);

}  // namespace vrecon
