#include <bit>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>

#include "core/bytes.hpp"
#include "io/image/claimed_size.hpp"
#include "io/image/npy.hpp"
#include "io/image/reduced_photo.hpp"

namespace vrecon {
namespace {

/// Stands in for infinite light, which is what a sun becomes in half floats.
constexpr float kBrightest = 1e12f;

/// Float depth is rounded to steps that are far below any sensor's noise, and still reach 16 m in 16 bits.
constexpr float kFloatDepthStepM = 0.00025f;

/// Decodes any format with these flags of cv::imdecode. Errors call the image `name`.
cv::Mat decode(std::string_view bytes, const Path& name, int flags) {
  if (const ClaimedSize size = claimed_size(bytes); std::max(size.width, size.height) > kMaxImageSide) {
    throw Error("{} is {} x {}; expected at most {} pixels a side", name.string(), size.width, size.height,
                kMaxImageSide);
  }
  // OpenCV knows a lone channel only by a few names. Offsets in the file forbid changing the length of one.
  const std::string_view channel = only_exr_channel(bytes);
  if (channel.size() > 1)
    throw Error("the only channel of {} is called \"{}\"; expected a name of one letter, such as Z, Y or R",
                name.string(), channel);
  if (!channel.empty() && channel != "Y")
    return decode(std::string(bytes).replace(channel.begin() - bytes.begin(), 1, "Y"), name, flags);
  cv::Mat image;
  try {
    if (bytes.starts_with(kNpyOpening)) return decode_npy(bytes);
    if (!bytes.empty()) image = cv::imdecode(cv::_InputArray(bytes.data(), static_cast<int>(bytes.size())), flags);
  } catch (const FrameError& error) {
    throw FrameError("{}: {}", name.string(), error.what());
  } catch (const Error& error) {
    throw error.within(name.string());
  } catch (const cv::Exception& error) {
    throw Error("{} cannot be decoded ({}); expected an image of at most {} pixels a side", name.string(), error.err,
                kMaxImageSide);
  }
  if (image.empty()) {
    throw FrameError("{} is cut off or damaged: its {} bytes do not decode; expected a whole image", name.string(),
                     bytes.size());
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
  write_file(path, as_chars(encode(path, image, type)));
}

template <class T>
Image<T> to_bgr(Image<T> image) {
  for (T& pixel : image.pixels) std::swap(pixel[0], pixel[2]);
  return image;
}

/// Returns the alpha channel, or an empty matrix if no pixel is transparent.
cv::Mat alpha_of(const cv::Mat& image) {
  cv::Mat alpha;
  if (image.channels() != 4) return alpha;
  cv::extractChannel(image, alpha, 3);
  return std::size_t(cv::countNonZero(alpha)) < alpha.total() ? alpha : cv::Mat();
}

/// Returns a mask's alpha channel or, without one, its brightest channel.
cv::Mat read_opacity(const Path& path) {
  cv::Mat image = decode(read_file(path, kMaxImageFileBytes), path, cv::IMREAD_UNCHANGED);
  if (image.channels() == 1) return image;
  if (cv::Mat alpha = alpha_of(image); !alpha.empty()) return alpha;
  std::vector<cv::Mat> channels;
  cv::split(image, channels);
  for (std::size_t c = 1; c < channels.size() && c < 3; ++c) channels[0] = cv::max(channels[0], channels[c]);
  return channels[0];
}

/// JPEG leaves ripples beside a mask's edges, which reach less than half of the mask's level.
Image<std::uint8_t> cut_jpeg_mask(const cv::Mat& opacity, const Path& path) {
  constexpr double kLeastLevel = 32;
  const double highest = cv::norm(opacity, cv::NORM_INF);
  if (highest > 0 && highest < kLeastLevel)
    throw Error(
        "{} is a JPEG whose highest level is {}, which cannot be told from its ripples; expected white on black, or a "
        "PNG",
        path.string(), highest);
  return to_image<std::uint8_t>(opacity > highest / 2);
}

/// Returns an image of one channel, of 16-bit integers or floats. Renderers save depth in three equal channels, or in
/// one of three.
cv::Mat decode_depth_values(std::string_view bytes, const Path& name) {
  cv::Mat image = decode(bytes, name, cv::IMREAD_UNCHANGED);
  const bool has_floats = image.depth() == CV_32F || image.depth() == CV_64F;
  if (image.type() == CV_16UC1) return image;
  if (has_floats || image.depth() == CV_16U) {
    cv::Mat values;
    image.convertTo(values, has_floats ? CV_32F : CV_16U);
    if (has_floats) cv::patchNaNs(values);
    std::vector<cv::Mat> channels;
    cv::split(values, channels);
    if (channels.size() < 3) return channels[0];
    const cv::Mat largest = cv::max(cv::max(channels[0], channels[1]), channels[2]);
    const auto is_all_or_nothing = [&](const cv::Mat& channel) {
      return cv::countNonZero(channel != largest) == 0 || cv::countNonZero(channel) == 0;
    };
    if (std::all_of(channels.begin(), channels.begin() + 3, is_all_or_nothing)) return largest;
  }
  throw Error(
      "{} is {}-bit with {} channel(s); expected the sensor's own depth with 1 channel, as a 16-bit PNG or TIFF, or as "
      "floats (8-bit, false-colour and JPEG depth have lost the measurements)",
      name.string(), 8 * image.elemSize1(), image.channels());
}

/// Fills `color` from OpenCV's grey, BGR or BGRA pixels, passing each value through `convert`.
template <class T, class Convert>
void convert_pixels(const cv::Mat& stored, Image<Vec3>& color, const Convert& convert) {
  const std::ptrdiff_t channels = stored.channels();
  const std::ptrdiff_t step = channels >= 3 ? 1 : 0;  // In a grey image, all three colours come from the first channel.
  const T* pixel = stored.ptr<T>();
  for (Vec3& light : color.pixels) {
    light = {convert(pixel[2 * step]), convert(pixel[step]), convert(pixel[0])};
    pixel += channels;
  }
}

}  // namespace

Image<std::uint16_t> decode_depth(std::string_view bytes, const Path& name, const Camera& camera) {
  const cv::Mat values = decode_depth_values(bytes, name);
  const bool has_floats = values.depth() == CV_32F;
  if (has_floats != camera.float_depth_unit_m.has_value()) {
    throw Error("{} holds {}; expected {}, like the camera's other depth images", name.string(),
                has_floats ? "floats" : "integers", has_floats ? "16-bit integers" : "floats");
  }
  if (!camera.float_depth_unit_m) return to_image<std::uint16_t>(values);
  const double steps_per_unit = double(*camera.float_depth_unit_m) / camera.depth_unit_m;
  cv::Mat steps;
  values.convertTo(steps, CV_16U, steps_per_unit);
  steps.setTo(0, values > std::numeric_limits<std::uint16_t>::max() / steps_per_unit);
  return to_image<std::uint16_t>(steps);
}

Image<std::uint16_t> read_depth(const Path& path, const Camera& camera) {
  return decode_depth(read_file(path, kMaxImageFileBytes), path, camera);
}

void adopt_depth_format(Camera& camera, std::size_t count, const std::function<Path(int place)>& file_at) {
  const float unit_m = camera.float_depth_unit_m.value_or(camera.depth_unit_m);
  for (std::size_t place = 0; place < count; ++place) {
    const Path file = file_at(int(place));
    bool has_floats = false;
    try {
      // A PNG never holds floats, so the usual capture is spared the decoding.
      has_floats = extension_of(file) != ".png" &&
                   decode_depth_values(read_file(file, kMaxImageFileBytes), file).depth() == CV_32F;
    } catch (const FrameError&) {
      continue;  // The damage is reported when its frame is read.
    }
    if (!has_floats && unit_m > kCoarsestDepthStepM) {
      throw Error(
          "depth_unit_m is {:g}, and {} holds integers; expected the metres in one step, such as 0.001 for millimetres",
          unit_m, file.string());
    }
    camera.float_depth_unit_m = has_floats ? std::optional(unit_m) : std::nullopt;
    camera.depth_unit_m = has_floats ? kFloatDepthStepM : unit_m;
    return;
  }
}

Image<Rgb> decode_reduced_color(std::string_view bytes, const Path& name, int reduction) {
  // Despite their names, these flags set only the size.
  constexpr std::array<int, 4> kSizeFlags = {0, cv::IMREAD_REDUCED_GRAYSCALE_2, cv::IMREAD_REDUCED_GRAYSCALE_4,
                                             cv::IMREAD_REDUCED_GRAYSCALE_8};
  const int size_flag = kSizeFlags.at(std::countr_zero(unsigned(reduction)));
  return to_image<Rgb>(decode(bytes, name, cv::IMREAD_COLOR_RGB | cv::IMREAD_IGNORE_ORIENTATION | size_flag));
}

Image<Rgb> resized(const Image<Rgb>& image, int width, int height) {
  Image<Rgb> result(width, height);
  const cv::Mat source(image.height, image.width, CV_8UC3, const_cast<Rgb*>(image.pixels.data()));
  cv::resize(source, cv::Mat(height, width, CV_8UC3, result.pixels.data()), {width, height}, 0, 0, cv::INTER_AREA);
  return result;
}

Image<Rgb> decode_color(std::string_view bytes, const Path& name) { return decode_reduced_color(bytes, name, 1); }

Image<Rgb> read_color(const Path& path) { return decode_color(read_file(path, kMaxImageFileBytes), path); }

Image<std::uint8_t> read_mask(const Path& path) {
  cv::Mat opacity = read_opacity(path);
  if (file_starts_with(path, "\xFF\xD8")) return cut_jpeg_mask(opacity, path);
  if (opacity.depth() != CV_8U) {
    // The levels are brought into 8 bits, and none that is above 0 becomes 0.
    const cv::Mat is_set = opacity != 0;
    opacity.convertTo(opacity, CV_8U, 255 / std::max(cv::norm(opacity, cv::NORM_INF), 1e-9));
    opacity = cv::max(opacity, is_set & 1);
  }
  Image<std::uint8_t> mask = to_image<std::uint8_t>(opacity);
  cut_soft_matte(mask);
  for (std::uint8_t& level : mask.pixels) level = level != 0 ? 255 : 0;
  return mask;
}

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
