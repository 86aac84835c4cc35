#pragma once

#include <vrecon/camera/photo.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/core/warning.hpp>

namespace vrecon {

struct PhotoFolder {
  /// A photo that is in the folder or among the poses, but is not used.
  struct LeftOut {
    std::string name, reason;

    Warning warning() const { return {WarningCode::kPhotoLeftOut, name + " is left out: " + reason, name}; }
  };

  std::vector<Photo> photos;
  std::vector<LeftOut> left_out;
};

/// Reads the poses, images/ and masks/ of a capture as docs/mirrors.md describes it, and crops each photo. Of more than
/// kMaxPhotos photos of the object it keeps those that are spread most widely. Photos of the room alone, whose masks
/// are all black, do not count toward that limit, and up to as many of them are kept besides.
PhotoFolder read_photo_folder(const Path& folder, const Progress& progress = {});

/// Returns whether the capture has a panorama that find_panorama would look at.
bool has_panorama(const Path& folder);

/// Returns the capture's panorama.hdr or panorama.exr or, if it has neither, its panorama.jpg, panorama.png or the
/// like. Throws unless that leaves exactly one file.
Path find_panorama(const Path& folder);

/// Reads an equirectangular panorama as linear light. A file of 8 or 16 bits is taken to be sRGB, so its lights are
/// clipped at 1.
Image<Vec3> read_panorama(const Path& path);

}  // namespace vrecon
