#pragma once

#include <vrecon/io/images.hpp>

namespace vrecon {

/// A JPEG can be decoded at a half, a quarter or an eighth of its size, by leaving out its finest frequencies.
inline constexpr int kMostPhotoReduction = 8;

/// Does what decode_color() does, but makes each side `reduction` times shorter, which is 1, 2, 4 or 8.
Image<Rgb> decode_reduced_color(std::string_view bytes, const Path& name, int reduction);

/// Returns an image of another size, each of whose pixels is the mean of those that it covers.
Image<Rgb> resized(const Image<Rgb>& image, int width, int height);

}  // namespace vrecon
