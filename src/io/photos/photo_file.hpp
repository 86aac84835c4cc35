#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/core/image.hpp>
#include <vrecon/core/light.hpp>

namespace vrecon {

std::vector<std::string> photo_extensions();

/// HEIC is a kind of HEIF.
bool is_heif(const Path& path);

/// Reads a photo as read_linear does, or a HEIC file as sRGB. The rotation of a HEIC file is part of its decoding, so
/// that one comes out upright.
///
/// HEIC is read here and not in io/image, so that the programs for people do not load libheif.
LinearImage read_photo(const Path& path);

/// Returns a photo's mask as it lies on the photo's stored pixels.
///
/// Some masking tools turn a photo by its EXIF `orientation`, from 1 to 8, and others do not. If the mask has the right
/// size either way, the way is chosen in which its outline runs along the photo's edges. A mask that fits neither way
/// is returned as it is.
Image<std::uint8_t> orient_mask(Image<std::uint8_t> mask, const Image<Vec3>& photo, int orientation);

}  // namespace vrecon
