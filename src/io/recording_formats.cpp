#include "io/recording_formats.hpp"

#include <algorithm>
#include <cstring>
#include <opencv2/imgproc.hpp>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

constexpr std::string_view kMatroskaOpening = "\x1A\x45\xDF\xA3", kBagOpening = "#ROSBAG V2.0\n";

void check_size(std::string_view bytes, const Lens& lens, std::size_t expected, const char* kind) {
  if (bytes.size() == expected) return;
  throw FrameError("a {} image has {} bytes; expected {} for {} x {}", kind, bytes.size(), expected, lens.width,
                   lens.height);
}

}  // namespace

bool is_recording(const Path& file) {
  return file_starts_with(file, kMatroskaOpening) || file_starts_with(file, kBagOpening);
}

std::unique_ptr<Recording> open_recording(const Path& file) {
  if (!is_recording(file)) {
    throw Error("{} {}; expected a Kinect's .mkv or a RealSense .bag", file.string(),
                exists(file) ? "is no recording" : "does not exist");
  }
  try {
    auto recording = file_starts_with(file, kBagOpening) ? open_realsense_bag(file) : open_kinect_file(file);
    const RecordingInfo& info = recording->info();
    if (info.camera.depth) validate(*info.camera.depth, "the depth lens's ");
    if (info.camera.color) validate(*info.camera.color, "the colour lens's ");
    if (!(info.fps >= 1 && info.fps <= 1000)) throw Error("it claims {:g} frames a second", info.fps);
    return recording;
  } catch (const Error& error) {
    throw Error("{}: {}", file.string(), error.what());
  }
}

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

Distortion realsense_distortion(std::string_view model, std::span<const float, 5> terms) {
  Distortion brown{terms[0], terms[1], terms[2], terms[3], terms[4]};
  if (model == "None") return {};
  if (model == "Brown Conrady") return brown;
  if (model == "Ftheta") return {.k1 = terms[0], .model = LensModel::kFov};
  if (model == "Kannala Brandt4")
    return {.k1 = terms[0], .k2 = terms[1], .k3 = terms[2], .k4 = terms[3], .model = LensModel::kEquidistant};
  if (model != "Modified Brown Conrady" && model != "Inverse Brown Conrady")
    throw Error("the lens model {:.40?} is unknown", model);
  if (brown != Distortion{}) brown.model = LensModel::kModifiedBrown;
  return brown;
}

std::string usable_serial(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; }) ? text
                                                                                                                 : "";
}

}  // namespace vrecon
