#pragma once

#include <span>
#include <vrecon/io/recording.hpp>

namespace vrecon {

std::unique_ptr<Recording> open_kinect_file(const Path& file);
std::unique_ptr<Recording> open_realsense_bag(const Path& file);

enum class PixelFormat : std::uint8_t { kRgb, kBgr, kRgba, kBgra, kGrey, kYuy2, kUyvy, kNv12 };

/// Images as cameras deliver them, with rows packed together. These throw a FrameError if the size is not the lens's.
Image<Rgb> unpack_color(std::string_view bytes, const Lens& lens, PixelFormat format);
Image<std::uint16_t> unpack_depth(std::string_view bytes, const Lens& lens, bool big_endian);

/// From the name that librealsense gives a model, and its five terms.
Distortion realsense_distortion(std::string_view model, std::span<const float, 5> terms);

/// A serial number where that can be a camera's name; otherwise nothing.
std::string usable_serial(const std::string& text);

}  // namespace vrecon
