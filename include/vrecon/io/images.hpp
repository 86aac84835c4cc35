#pragma once

#include <functional>
#include <vrecon/camera/rig.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/light.hpp>

/// Reads and writes image files. The readers throw a FrameError for a file that is cut off or damaged, and an Error for
/// one of the wrong kind. Pixels are taken as stored: EXIF rotation is not applied.
namespace vrecon {

inline constexpr std::uintmax_t kMaxImageFileBytes = std::uintmax_t{512} << 20U;

/// Returns depth in steps of the camera's depth_unit_m. The file holds 16-bit integers or, if the camera has a
/// float_depth_unit_m, floats. Floats that are not finite, not positive or beyond 16 bits of steps become 0.
Image<std::uint16_t> read_depth(const Path& path, const Camera& camera = {});
Image<std::uint16_t> decode_depth(std::string_view bytes, const Path& name, const Camera& camera = {});

/// Looks at the first of a camera's `count` depth files that is whole. If it holds floats, the camera's unit becomes
/// its float_depth_unit_m. Throws if it holds integers, and the unit is too large for those.
void adopt_depth_format(Camera& camera, std::size_t count, const std::function<Path(int place)>& file_at);

/// Returns 8-bit sRGB. Grey, 16-bit and alpha images are converted to that.
Image<Rgb> read_color(const Path& path);
Image<Rgb> decode_color(std::string_view bytes, const Path& name);

/// Returns 255 where the file is not black, and 0 elsewhere. If some pixels are transparent, alpha is used instead.
Image<std::uint8_t> read_mask(const Path& path);

/// Reads a mask that has soft edges or compression noise. It is 255 above half of the file's largest value.
Image<std::uint8_t> read_matte(const Path& path);
bool has_transparency(const Path& path);

/// Returns a photo as linear light. Floats are taken to be linear already, and 8 or 16 bits to be sRGB.
LinearImage read_linear(const Path& path);

/// Writes an image in the format that the extension names. An Image<Vec3> is linear light, for .hdr or .exr.
void write_image(const Path& path, const Image<std::uint16_t>& image);
void write_image(const Path& path, const Image<std::uint8_t>& image);
void write_image(const Path& path, const Image<Rgb>& image);
void write_image(const Path& path, const Image<Vec3>& image);

std::vector<std::uint8_t> encode_jpeg(const Image<Rgb>& image);

}  // namespace vrecon
