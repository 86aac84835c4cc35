#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/core/light.hpp>

namespace vrecon {

inline constexpr std::uintmax_t kMaxImageFileBytes = std::uintmax_t{512} << 20U;

/// Readers throw FrameError for a file that is cut off or damaged, and Error for one of the wrong kind.
/// Pixels are taken as stored: EXIF rotation is not applied.

Image<std::uint16_t> read_depth(const Path& path);  ///< Only 16 bits with one channel will do.
Image<Rgb> read_color(const Path& path);            ///< Grey, 16-bit and alpha images are converted.
Image<Rgb> decode_color(std::string_view bytes, const Path& name);

/// 255 where the file is not black, otherwise 0. In a file with transparent pixels, the alpha channel is the mask.
Image<std::uint8_t> read_mask(const Path& path);

/// As read_mask, for masks with soft edges or compression noise: 255 above half of the file's largest value.
Image<std::uint8_t> read_matte(const Path& path);
bool has_transparency(const Path& path);

/// Floats are taken as linear light, and 8 or 16 bits as sRGB.
LinearImage read_linear(const Path& path);

/// The extension picks the format.
void write_image(const Path& path, const Image<std::uint16_t>& image);
void write_image(const Path& path, const Image<std::uint8_t>& image);
void write_image(const Path& path, const Image<Rgb>& image);
void write_image(const Path& path, const Image<Vec3>& image);  ///< Linear light, as .hdr or .exr.

std::vector<std::uint8_t> encode_jpeg(const Image<Rgb>& image);

}  // namespace vrecon
