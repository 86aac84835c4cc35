#pragma once

#include <vrecon/core/files.hpp>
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

}  // namespace vrecon
