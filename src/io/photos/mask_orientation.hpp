#pragma once

#include <vrecon/core/image.hpp>

namespace vrecon {

/// Returns a photo's mask as it lies on the photo's stored pixels.
///
/// Some masking tools turn a photo by its EXIF `orientation`, from 1 to 8, and others do not. If the mask has the right
/// size either way, the way is chosen in which its outline runs along the photo's edges. A mask that fits neither way
/// is returned as it is.
Image<std::uint8_t> orient_mask(Image<std::uint8_t> mask, const Image<Vec3>& photo, int orientation);

}  // namespace vrecon
