#include "io/recordings/raw_images.hpp"

#include <algorithm>
#include <cstring>
#include <opencv2/imgproc.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

void check_size(std::string_view bytes, const Lens& lens, std::size_t expected, const char* kind) {
  if (bytes.size() == expected) return;
  throw FrameError("a {} image has {} bytes; expected {} for {} x {}", kind, bytes.size(), expected, lens.width,
                   lens.height);
}

}  // namespace

Image<Rgb> unpack_color(std::string_view bytes, const Lens& lens, PixelFormat format) {
  // For each format, its bytes a pixel and OpenCV's conversion.
  constexpr std::array<std::pair<int, int>, 8> kLayouts = {{{3, -1},
                                                            {3, cv::COLOR_BGR2RGB},
                                                            {4, cv::COLOR_RGBA2RGB},
                                                            {4, cv::COLOR_BGRA2RGB},
                                                            {1, cv::COLOR_GRAY2RGB},
                                                            {2, cv::COLOR_YUV2RGB_YUY2},
                                                            {2, cv::COLOR_YUV2RGB_UYVY},
                                                            {1, cv::COLOR_YUV2RGB_NV12}}};
  const auto [channels, conversion] = kLayouts[std::size_t(format)];
  const int rows = format == PixelFormat::kNv12 ? lens.height * 3 / 2 : lens.height;
  check_size(bytes, lens, std::size_t(rows) * lens.width * channels, "colour");
  if (format >= PixelFormat::kYuy2 && (lens.width % 2 != 0 || lens.height % 2 != 0))
    throw FrameError("a YUV image has an odd size");
  const cv::Mat packed(rows, lens.width, CV_8UC(channels), const_cast<char*>(std::to_address(bytes.begin())));
  Image<Rgb> image(lens.width, lens.height);
  cv::Mat rgb(lens.height, lens.width, CV_8UC3, image.pixels.data());
  if (conversion < 0) {
    packed.copyTo(rgb);
  } else {
    cv::cvtColor(packed, rgb, conversion);
  }
  return image;
}

Image<std::uint16_t> unpack_depth(std::string_view bytes, const Lens& lens, bool big_endian) {
  Image<std::uint16_t> depth(lens.width, lens.height);
  check_size(bytes, lens, 2 * depth.pixels.size(), "depth");
  std::memcpy(depth.pixels.data(), bytes.data(), bytes.size());
  if (big_endian)
    std::ranges::transform(depth.pixels, depth.pixels.begin(), [](std::uint16_t z) { return std::rotl(z, 8); });
  return depth;
}

}  // namespace vrecon
