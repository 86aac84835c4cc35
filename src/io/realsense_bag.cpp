#include <algorithm>
#include <deque>
#include <ranges>

#include "io/recording_formats.hpp"
#include "io/rosbag.hpp"

namespace vrecon {
namespace {

/// Passes over a message's header. Returns its time, and its frame id, which librealsense uses as a version.
std::pair<std::int64_t, std::string_view> take_header(RosBytes& bytes) {
  bytes.get<std::uint32_t>();
  const std::int64_t seconds = bytes.get<std::uint32_t>(), nanoseconds = bytes.get<std::uint32_t>();
  return {seconds * 1000000 + nanoseconds / 1000, bytes.text()};
}

struct RosImage {
  std::int64_t time_us = 0;
  std::string_view encoding, pixels;
  bool big_endian = false;
  std::optional<float> depth_unit_m;

  explicit RosImage(std::string_view message) {
    RosBytes bytes{message};
    const auto [time, version] = take_header(bytes);
    time_us = time;
    bytes.take(8);
    encoding = bytes.text();
    big_endian = bytes.get<std::uint8_t>() != 0;
    bytes.take(4);
    pixels = bytes.text();
    if (version == "1") depth_unit_m = bytes.get<float>();
  }

  PixelFormat format() const {
    using enum PixelFormat;
    constexpr std::array<std::pair<std::string_view, PixelFormat>, 8> kFormats = {{{"rgb8", kRgb},
                                                                                   {"bgr8", kBgr},
                                                                                   {"rgba8", kRgba},
                                                                                   {"bgra8", kBgra},
                                                                                   {"mono8", kGrey},
                                                                                   {"8UC1", kGrey},
                                                                                   {"YUYV", kYuy2},
                                                                                   {"yuv422", kUyvy}}};
    for (const auto& [name, format] : kFormats) {
      if (name == encoding) return format;
    }
    throw Error("its colour is {:.20?}; expected RGB8, BGR8, RGBA8, BGRA8, Y8, YUYV or UYVY", encoding);
  }
};

Lens parse_lens(RosBytes bytes) {
  take_header(bytes);
  const int height = bytes.get<int>(), width = bytes.get<int>();
  const std::string_view model = bytes.text();
  std::array<float, 5> terms{};
  for (std::uint32_t i = 0, count = bytes.get<std::uint32_t>(); i < count; ++i) {
    if (const auto term = bytes.get<double>(); i < terms.size()) terms[i] = float(term);
  }
  const auto k = bytes.get<std::array<double, 9>>();
  return {width, height, float(k[0]), float(k[4]), float(k[2]), float(k[5]), realsense_distortion(model, terms)};
}

Pose parse_transform(RosBytes bytes) {
  const auto v = bytes.get<std::array<double, 7>>();
  const Pose pose = (Eigen::Translation3d(v[0], v[1], v[2]) * Eigen::Quaterniond(&v[3]).normalized()).cast<float>();
  if (!pose.matrix().allFinite()) throw Error("a stream's pose is damaged");
  return pose;
}

class RealSenseBag : public Recording {
 public:
  explicit RealSenseBag(const Path& file) : bag_(file) {
    info_ = {.source = file.string(), .cut_off = bag_.is_cut_off()};
    // Each stream is described around its first image, and colour may start a little after depth.
    constexpr int kMostImages = 90;
    for (std::size_t chunk = 0; chunk < bag_.size() && depth_images_ < kMostImages &&
                                !(depth_images_ > 0 && has_color_ && color_from_reference_);
         ++chunk) {
      for (const RosBag::Message& message : bag_.read(chunk)) describe(message.topic, {message.bytes});
    }
    CameraFacts& camera = info_.camera;
    if (depth_images_ == 0 || !camera.depth)
      throw Error("it holds no depth image{}",
                  info_.cut_off ? ", and is cut off" : "; expected a RealSense recording with depth");
    if (!(camera.depth_unit_m.value_or(0) > 0)) throw Error("it does not give its depth unit");
    if (!has_color_) camera.color.reset();
    if (color_from_reference_) camera.color_from_depth = *color_from_reference_ * depth_from_reference_.inverse();
    camera.name = camera.serial;
  }

  std::optional<Packet> next() override {
    for (; waiting_.empty() && chunk_ < bag_.size(); ++chunk_) waiting_ = packets_of(chunk_);
    if (waiting_.empty()) return std::nullopt;
    Packet packet = std::move(waiting_.front());
    waiting_.pop_front();
    return packet;
  }

  void seek(std::int64_t time_us) override {
    constexpr std::size_t kSlack = 6;  // Chunks: colour and depth are not quite in order.
    const auto chunks = std::views::iota(std::size_t{0}, bag_.size());
    const std::size_t after = *std::ranges::partition_point(chunks, [&](std::size_t chunk) {
      const std::deque<Packet> packets = packets_of(chunk);
      return packets.empty() || packets.front().time_us <= time_us;
    });
    chunk_ = after - std::min(after, kSlack);
    waiting_.clear();
  }

 private:
  void describe(const std::string& topic, RosBytes bytes) {
    CameraFacts& camera = info_.camera;
    if (topic == "/device_0/info" && bytes.text() == "Serial Number")
      camera.serial = usable_serial(std::string(bytes.text()));
    if (topic.ends_with("/option/Depth_Units/value") || topic.ends_with("/option/Depth Units/value"))
      camera.depth_unit_m = bytes.get<float>();
    if (topic.ends_with("/Depth_0/info")) info_.fps = float(bytes.get<std::uint32_t>());
    if (topic.ends_with("/Depth_0/info/camera_info")) camera.depth = parse_lens(bytes);
    if (topic.ends_with("/Color_0/info/camera_info")) camera.color = parse_lens(bytes);
    if (topic.ends_with("/Depth_0/tf/0")) depth_from_reference_ = parse_transform(bytes);
    if (topic.ends_with("/Color_0/tf/0")) color_from_reference_ = parse_transform(bytes);
    if (topic.ends_with(kColorImages)) color_format_ = RosImage(bytes.rest).format(), has_color_ = true;
    if (topic.ends_with(kDepthImages)) {
      ++depth_images_;
      if (const RosImage image(bytes.rest); image.depth_unit_m.value_or(0) > 0)
        camera.depth_unit_m = image.depth_unit_m;
    }
  }

  std::deque<Packet> packets_of(std::size_t chunk) try {
    std::deque<Packet> packets;
    for (RosBag::Message& message : bag_.read(chunk)) {
      const bool is_depth = message.topic.ends_with(kDepthImages);
      const std::optional<Lens>& lens = is_depth ? info_.camera.depth : info_.camera.color;
      if (!lens || (!is_depth && !message.topic.ends_with(kColorImages))) continue;
      const std::int64_t time_us = RosImage(message.bytes).time_us;
      packets.emplace_back(
          is_depth, time_us,
          [is_depth, optics = *lens, format = color_format_, bytes = std::move(message.bytes)](View& view) {
            const RosImage image(bytes);
            if (is_depth) view.depth = unpack_depth(image.pixels, optics, image.big_endian);
            if (!is_depth) view.color = unpack_color(image.pixels, optics, format);
          });
    }
    return packets;
  } catch (const Error&) {
    return {};  // The frames of a damaged chunk count as dropped, and are reported as such.
  }

  static constexpr std::string_view kDepthImages = "/Depth_0/image/data", kColorImages = "/Color_0/image/data";

  RosBag bag_;
  std::size_t chunk_ = 0;
  std::deque<Packet> waiting_;
  Pose depth_from_reference_ = Pose::Identity();
  std::optional<Pose> color_from_reference_;
  PixelFormat color_format_ = PixelFormat::kRgb;
  int depth_images_ = 0;
  bool has_color_ = false;
};

}  // namespace

std::unique_ptr<Recording> open_realsense_bag(const Path& file) { return std::make_unique<RealSenseBag>(file); }

}  // namespace vrecon
