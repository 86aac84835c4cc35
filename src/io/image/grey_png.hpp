#pragma once

#include <opencv2/core.hpp>
#include <string_view>

namespace vrecon {

/// Decodes the kind of PNG that depth and masks come in: plain grey, of 8 or 16 bits, and not interlaced. libdeflate
/// does this several times as fast as libpng. Returns an empty matrix for any other file and for a damaged one, which
/// are left to OpenCV. The caller must have limited the image's size.
cv::Mat decode_grey_png(std::string_view bytes);

}  // namespace vrecon
