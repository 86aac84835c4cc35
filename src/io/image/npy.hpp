#pragma once

#include <opencv2/core.hpp>
#include <string_view>

namespace vrecon {

inline constexpr std::string_view kNpyOpening = "\x93NUMPY";

/// Decodes what numpy.save wrote of a two-dimensional array. Unless doubles are asked for, floats come out with 32
/// bits, and integers of more than one byte with 16. Throws a FrameError if the bytes are cut off, and an Error if they
/// hold another kind of array.
cv::Mat decode_npy(std::string_view bytes, bool as_doubles = false);

}  // namespace vrecon
