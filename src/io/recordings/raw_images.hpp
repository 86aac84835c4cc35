#pragma once

#include <string_view>
#include <vrecon/camera/lens.hpp>
#include <vrecon/core/image.hpp>

/// Images as cameras deliver them, with their rows packed together.
namespace vrecon {

enum class PixelFormat : std::uint8_t { kRgb, kBgr, kRgba, kBgra, kGrey, kYuy2, kUyvy, kNv12 };

/// Both throw a FrameError if the number of bytes is not that of the lens's image.
Image<Rgb> unpack_color(std::string_view bytes, const Lens& lens, PixelFormat format);
Image<std::uint16_t> unpack_depth(std::string_view bytes, const Lens& lens, bool big_endian);

}  // namespace vrecon
