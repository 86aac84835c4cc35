#pragma once

#include <opencv2/core.hpp>
#include <string_view>

namespace vrecon {

inline constexpr std::string_view kNpyOpening = "\x93NUMPY";

/// Decodes what numpy.save wrote of a two-dimensional array. Floats come out with 32 bits, and integers of more than
/// one byte with 16. Throws a FrameError if the bytes are cut off, and an Error if they hold another kind of array.
cv::Mat decode_npy(std::string_view bytes);

/// Decodes such an array without rounding its numbers.
cv::Mat decode_npy_as_doubles(std::string_view bytes);

}  // namespace vrecon
