#include "io/photos/photo_file.hpp"

#include <libheif/heif_cxx.h>

#include <fstream>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>

namespace vrecon {
namespace {

LinearImage read_heif(const Path& path) {
  const std::string bytes = read_file(path, kMaxImageFileBytes);
  try {
    heif::Context file;
    file.read_from_memory_without_copy(bytes.data(), bytes.size());
    heif::ImageHandle photo = file.get_primary_image_handle();
    if (std::max(photo.get_width(), photo.get_height()) > kMaxImageSide) {
      throw Error("{} is {} x {}; expected at most {} pixels a side", path.string(), photo.get_width(),
                  photo.get_height(), kMaxImageSide);
    }
    const heif::Image decoded = photo.decode_image(heif_colorspace_RGB, heif_chroma_interleaved_RGB);
    constexpr heif_channel kChannel = heif_channel_interleaved;
    int row_bytes = 0;
    const std::uint8_t* rows = decoded.get_plane(kChannel, &row_bytes);
    const std::array<float, 256>& levels = linear_levels();
    LinearImage image{.color = Image<Vec3>(decoded.get_width(kChannel), decoded.get_height(kChannel)), .white = 1};
    for (int y = 0; y < image.color.height; ++y) {
      const std::uint8_t* pixel = rows + std::ptrdiff_t{y} * row_bytes;
      for (int x = 0; x < image.color.width; ++x, pixel += 3)
        image.color(x, y) = {levels[pixel[0]], levels[pixel[1]], levels[pixel[2]]};
    }
    return image;
  } catch (const heif::Error& error) {
    throw Error("{} cannot be decoded as HEIC ({}); expected a whole photo", path.string(), error.get_message());
  }
}

}  // namespace

std::vector<std::string> photo_extensions() {
  return {".jpg", ".jpeg", ".png", ".heic", ".heif", ".exr", ".tif", ".tiff"};
}

bool is_heif(const Path& path) {
  // Phones and chat programs convert photos to JPEG without renaming them, so the extension does not tell.
  std::array<char, 12> opening{};
  std::ifstream(path, std::ios::binary).read(opening.data(), opening.size());
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(opening.data());
  return heif_check_filetype(bytes, opening.size()) != heif_filetype_no;
}

LinearImage read_photo(const Path& path) { return is_heif(path) ? read_heif(path) : read_linear(path); }

}  // namespace vrecon
