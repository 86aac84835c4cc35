#include <charconv>
#include <cstring>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/sensor/lens.hpp>

namespace vrecon {
namespace {

constexpr float kBrightest = 1e12f;  // Stands in for infinity, which a sun becomes in half floats.

cv::Size2l claimed_hdr_size(std::string_view header) {
  cv::Size2l size;
  for (const auto& [axis, length] : {std::pair{"\n-Y ", &size.height}, std::pair{" +X ", &size.width}}) {
    const std::size_t at = header.find(axis);
    if (at != std::string_view::npos) std::from_chars(header.data() + at + 4, header.data() + header.size(), *length);
  }
  return size;
}

cv::Size2l claimed_exr_size(std::string_view header) {
  constexpr std::string_view kWindow("dataWindow\0box2i\0\x10\0\0\0", 21);
  std::array<std::int32_t, 4> corners{};
  const std::size_t at = header.find(kWindow);
  if (at == std::string_view::npos || at + kWindow.size() + sizeof(corners) > header.size()) return {};
  std::memcpy(corners.data(), &header[at + kWindow.size()], sizeof(corners));
  return {std::int64_t{corners[2]} - corners[0] + 1, std::int64_t{corners[3]} - corners[1] + 1};
}

/// The width and height that a file claims; OpenCV tells them only after decoding all of it.
cv::Size2l claimed_size(std::string_view bytes) {
  const auto number = [&](std::size_t at, std::size_t length) {
    std::int64_t value = 0;
    for (const char byte : bytes.substr(std::min(at, bytes.size()), length)) value = value * 256 + std::uint8_t(byte);
    return value;
  };
  if (bytes.starts_with("#?")) return claimed_hdr_size(bytes.substr(0, 1U << 16U));
  if (bytes.starts_with("v/1\x01")) return claimed_exr_size(bytes.substr(0, 1U << 16U));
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
    throw FrameError(
        "{} is cut off or damaged: its {} bytes do not decode; expected a whole PNG, JPEG, EXR or HDR image",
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
std::vector<std::uint8_t> encode(const Path& path, const Image<T>& image, int type) {
  const cv::Mat mat(image.height, image.width, type, const_cast<T*>(image.pixels.data()));
  std::vector<std::uint8_t> bytes;
  if (!cv::haveImageWriter(extension_of(path)) || !cv::imencode(extension_of(path), mat, bytes))
    throw Error("cannot encode {}; expected a name such as picture.png", path.string());
  return bytes;
}

template <class T>
void save(const Path& path, const Image<T>& image, int type) {
  const std::vector<std::uint8_t> bytes = encode(path, image, type);
  write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

template <class T>
Image<T> to_bgr(Image<T> image) {
  for (T& pixel : image.pixels) std::swap(pixel[0], pixel[2]);
  return image;
}

/// Empty unless some pixels are transparent.
cv::Mat alpha_of(const cv::Mat& image) {
  cv::Mat alpha;
  if (image.channels() != 4) return alpha;
  cv::extractChannel(image, alpha, 3);
  return std::size_t(cv::countNonZero(alpha)) < alpha.total() ? alpha : cv::Mat();
}

/// A mask's alpha channel, or without one its brightest channel.
cv::Mat read_opacity(const Path& path) {
  const cv::Mat image = decode(read_file(path, kMaxImageFileBytes), path, cv::IMREAD_UNCHANGED);
  if (cv::Mat alpha = alpha_of(image); !alpha.empty()) return alpha;
  std::vector<cv::Mat> channels;
  cv::split(image, channels);
  for (std::size_t c = 1; c < channels.size() && c < 3; ++c) channels[0] = cv::max(channels[0], channels[c]);
  return channels[0];
}

/// From OpenCV's grey, BGR or BGRA.
template <class T, class Convert>
void convert_pixels(const cv::Mat& stored, Image<Vec3>& color, const Convert& convert) {
  const std::ptrdiff_t channels = stored.channels(), step = channels >= 3 ? 1 : 0;
  const T* pixel = stored.ptr<T>();
  for (Vec3& light : color.pixels) {
    light = {convert(pixel[2 * step]), convert(pixel[step]), convert(pixel[0])};
    pixel += channels;
  }
}

}  // namespace

Image<std::uint16_t> read_depth(const Path& path) {
  const cv::Mat image = decode(read_file(path, kMaxImageFileBytes), path, cv::IMREAD_UNCHANGED);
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

Image<Rgb> read_color(const Path& path) { return decode_color(read_file(path, kMaxImageFileBytes), path); }

Image<std::uint8_t> read_mask(const Path& path) { return to_image<std::uint8_t>(read_opacity(path) != 0); }

Image<std::uint8_t> read_matte(const Path& path) {
  const cv::Mat opacity = read_opacity(path);
  return to_image<std::uint8_t>(opacity > cv::norm(opacity, cv::NORM_INF) / 2);
}

bool has_transparency(const Path& path) {
  return !alpha_of(decode(read_file(path, kMaxImageFileBytes), path, cv::IMREAD_UNCHANGED)).empty();
}

LinearImage read_linear(const Path& path) {
  const cv::Mat stored = decode(read_file(path, kMaxImageFileBytes), path, cv::IMREAD_UNCHANGED);
  LinearImage image{Image<Vec3>(stored.cols, stored.rows)};
  if (stored.depth() == CV_32F) {
    convert_pixels<float>(stored, image.color, [](float x) { return std::isnan(x) ? 0 : clamp(x, 0, kBrightest); });
    return image;
  }
  if (stored.depth() != CV_8U && stored.depth() != CV_16U) {
    throw Error("{} holds {} pixels; expected 8 or 16 bits, or floats", path.string(), cv::typeToString(stored.type()));
  }
  std::vector<float> light(stored.depth() == CV_8U ? 256 : 65536);
  for (std::size_t i = 0; i < light.size(); ++i) light[i] = linear_from_srgb(float(i) / float(light.size() - 1));
  const auto look_up = [&](int value) { return light[value]; };
  if (stored.depth() == CV_8U) {
    convert_pixels<std::uint8_t>(stored, image.color, look_up);
  } else {
    convert_pixels<std::uint16_t>(stored, image.color, look_up);
  }
  image.white = 1;
  return image;
}

void write_image(const Path& path, const Image<std::uint16_t>& image) { save(path, image, CV_16UC1); }
void write_image(const Path& path, const Image<std::uint8_t>& image) { save(path, image, CV_8UC1); }
void write_image(const Path& path, const Image<Rgb>& image) { save(path, to_bgr(image), CV_8UC3); }
void write_image(const Path& path, const Image<Vec3>& image) { save(path, to_bgr(image), CV_32FC3); }

std::vector<std::uint8_t> encode_jpeg(const Image<Rgb>& image) { return encode("photo.jpg", to_bgr(image), CV_8UC3); }

}  // namespace vrecon
