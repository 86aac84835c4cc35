#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/sensor/rig.hpp>

namespace vrecon {
namespace {

constexpr std::uintmax_t kMaxFileBytes = std::uintmax_t{512} << 20U;

/// The width and height that a PNG or JPEG file claims; OpenCV tells them only after decoding all of it.
cv::Size2l claimed_size(std::string_view bytes) {
  const auto number = [&](std::size_t at, std::size_t length) {
    std::int64_t value = 0;
    for (const char byte : bytes.substr(std::min(at, bytes.size()), length)) value = value * 256 + std::uint8_t(byte);
    return value;
  };
  if (bytes.starts_with("\x89PNG")) return {number(16, 4), number(20, 4)};
  for (std::size_t at = 2; bytes.starts_with("\xFF\xD8") && number(at, 1) == 0xFF; at += 2 + number(at + 2, 2)) {
    const std::int64_t marker = number(at + 1, 1);
    if (marker >= 0xC0 && marker <= 0xC3) return {number(at + 7, 2), number(at + 5, 2)};  // Start of frame.
  }
  return {};
}

cv::Mat decode(std::string_view bytes, const Path& name, int flags) {
  if (const cv::Size2l size = claimed_size(bytes); std::max(size.width, size.height) > kMaxImageSide) {
    throw Error("{} is {} x {}; expected at most {} pixels a side", name.string(), size.width, size.height,
                kMaxImageSide);
  }
  cv::Mat image;
  try {
    if (!bytes.empty()) image = cv::imdecode(cv::_InputArray(bytes.data(), static_cast<int>(bytes.size())), flags);
  } catch (const cv::Exception& error) {
    throw Error("{} cannot be decoded ({}); expected an image of at most {} pixels a side", name.string(), error.err,
                kMaxImageSide);
  }
  if (image.empty()) {
    throw FrameError("{} is cut off or damaged: its {} bytes do not decode; expected a whole PNG or JPEG image",
                     name.string(), bytes.size());
  }
  return image;
}

template <class T>
Image<T> to_image(const cv::Mat& mat) {
  Image<T> image(mat.cols, mat.rows);
  mat.copyTo(cv::Mat(mat.rows, mat.cols, mat.type(), image.pixels.data()));
  return image;
}

template <class T>
void encode(const Path& path, const Image<T>& image, int type) {
  const cv::Mat mat(image.height, image.width, type, const_cast<T*>(image.pixels.data()));
  std::vector<std::uint8_t> bytes;
  if (!cv::imencode(extension_of(path), mat, bytes)) throw Error("cannot encode {}", path.string());
  write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

Image<std::uint16_t> read_depth(const Path& path) {
  const cv::Mat image = decode(read_file(path, kMaxFileBytes), path, cv::IMREAD_UNCHANGED);
  if (image.type() != CV_16UC1) {
    throw Error(
        "{} is {}-bit with {} channel(s); expected the sensor's own depth as a 16-bit PNG with 1 channel "
        "(8-bit, false-colour and JPEG depth have lost the measurements)",
        path.string(), 8 * image.elemSize1(), image.channels());
  }
  return to_image<std::uint16_t>(image);
}

Image<Rgb> decode_color(std::string_view bytes, const Path& name) {
  return to_image<Rgb>(decode(bytes, name, cv::IMREAD_COLOR_RGB | cv::IMREAD_IGNORE_ORIENTATION));
}

Image<Rgb> read_color(const Path& path) { return decode_color(read_file(path, kMaxFileBytes), path); }

Image<std::uint8_t> read_mask(const Path& path) {
  std::vector<cv::Mat> channels;
  cv::split(decode(read_file(path, kMaxFileBytes), path, cv::IMREAD_UNCHANGED), channels);
  if (channels.size() == 4) {
    if (std::size_t(cv::countNonZero(channels[3])) < channels[3].total())
      return to_image<std::uint8_t>(channels[3] != 0);
    channels.pop_back();
  }
  cv::Mat any = channels[0];
  for (std::size_t c = 1; c < channels.size(); ++c) any |= channels[c];
  return to_image<std::uint8_t>(any != 0);
}

void write_image(const Path& path, const Image<std::uint16_t>& image) { encode(path, image, CV_16UC1); }
void write_image(const Path& path, const Image<std::uint8_t>& image) { encode(path, image, CV_8UC1); }
void write_image(const Path& path, const Image<Rgb>& image) {
  Image<Rgb> bgr = image;
  for (Rgb& pixel : bgr.pixels) std::swap(pixel[0], pixel[2]);
  encode(path, bgr, CV_8UC3);
}

}  // namespace vrecon
