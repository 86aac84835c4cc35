#pragma once

#include <cstdint>
#include <string_view>

namespace vrecon {

struct ClaimedSize {
  std::int64_t width = 0, height = 0;
};

/// Returns the size that an image file's header gives, or 0 x 0 for a format that cannot hide a large image in few
/// bytes. OpenCV tells the size only after decoding the whole image, which is too late to refuse an enormous one.
ClaimedSize claimed_size(std::string_view bytes);

/// Returns the name of an OpenEXR file's only channel, as a part of `bytes`. It is empty for any other file.
std::string_view only_exr_channel(std::string_view bytes);

/// Returns the EXIF orientation of a JPEG or PNG, from 1 to 8. It is 1, which is upright, if the file gives none.
int claimed_orientation(std::string_view bytes);

}  // namespace vrecon
