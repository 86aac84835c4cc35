#pragma once

#include <vrecon/camera/photo.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>

namespace vrecon {

struct PhotoFolder {
  struct LeftOut {
    std::string name, reason;
  };

  std::vector<Photo> photos;
  std::vector<LeftOut> left_out;
};

/// Reads the poses, images/ and masks/ of a capture as docs/mirrors.md describes it, and crops each photo. Of more than
/// kMaxPhotos photos it keeps those that are spread most widely.
PhotoFolder read_photo_folder(const Path& folder, const Progress& progress = {});

/// The capture's panorama.hdr or panorama.exr.
Path find_panorama(const Path& folder);

/// Refuses a file that does not hold linear light.
Image<Vec3> read_panorama(const Path& path);

}  // namespace vrecon
