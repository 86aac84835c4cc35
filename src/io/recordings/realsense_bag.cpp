#include "io/recordings/realsense_streams.hpp"
#include "io/recordings/rosbag.hpp"

namespace vrecon {
namespace {

/// ROS 1's std_msgs/Header.
struct MessageHeader {
  std::int64_t counter = 0, time_us = 0;
  std::string_view version;  ///< librealsense keeps a version where ROS has the name of a frame.

  explicit MessageHeader(ByteReader& bytes) : counter(bytes.get<std::uint32_t>()) {
    const std::int64_t seconds = bytes.get<std::uint32_t>(), nanoseconds = bytes.get<std::uint32_t>();
    time_us = seconds * 1'000'000 + nanoseconds / 1000;
    version = bytes.counted();
  }
};

/// ROS 1's sensor_msgs/Image.
struct ImageMessage {
  std::string_view encoding, pixels;
  bool big_endian = false;
  std::optional<float> depth_unit_m;

  explicit ImageMessage(std::string_view message) {
    ByteReader bytes{message};
    const MessageHeader header(bytes);
    bytes.read(8);  // The height and the width.
    encoding = bytes.counted();
    big_endian = bytes.get<std::uint8_t>() != 0;
    bytes.read(4);  // The length of a row.
    pixels = bytes.counted();
    if (header.version == "1") depth_unit_m = bytes.get<float>();
  }
};

Lens parse_lens(ByteReader bytes) {
  const MessageHeader ignored(bytes);
  const int height = bytes.get<int>(), width = bytes.get<int>();
  const std::string_view model = bytes.counted();
  std::array<float, 5> terms{};
  for (std::uint32_t i = 0, count = bytes.get<std::uint32_t>(); i < count; ++i) {
    if (const auto term = bytes.get<double>(); i < terms.size()) terms[i] = float(term);
  }
  const auto k = bytes.get<std::array<double, 9>>();
  return {width, height, float(k[0]), float(k[4]), float(k[2]), float(k[5]), realsense_distortion(model, terms)};
}

/// Reads a geometry_msgs/Transform: a translation, and then a quaternion as x y z w.
Pose parse_transform(ByteReader bytes) {
  const auto v = bytes.get<std::array<double, 7>>();
  return (Eigen::Translation3d(v[0], v[1], v[2]) * Eigen::Quaterniond(&v[3]).normalized()).cast<float>();
}

class RealSenseBag : public Recording {
 public:
  explicit RealSenseBag(const Path& file) : bag_(file) {
    bag_.scan([&](const RosBag::Message& message) {
      describe(message);
      return !description_.is_complete();
    });
    info_ = description_.to_info(file);
  }

  ImageIndex list_images() const override {
    ImageIndex index;
    index.condition = bag_.scan([&](const RosBag::Message& message) {
      const RealSenseTopic topic(message.topic);
      if (!topic.is_image()) return true;
      ByteReader bytes{message.opening};
      const MessageHeader header(bytes);
      (topic.stream == RealSenseTopic::Stream::kDepth ? index.depth : index.color)
          .push_back({header.time_us, message.chunk, message.offset, header.counter});
      return true;
    });
    description_.use_host_clock(index);
    return index;
  }

  std::string load(const StoredImage& image) const override { return bag_.load(image.position, image.extent); }

  Image<std::uint16_t> decode_depth(std::string_view bytes) const override {
    const ImageMessage image(bytes);
    return unpack_depth(image.pixels, info_.camera.depth.value_or(Lens{}), image.big_endian);
  }

  Image<Rgb> decode_photo(std::string_view bytes) const override {
    const ImageMessage image(bytes);
    return unpack_color(image.pixels, info_.camera.color.value_or(Lens{}), realsense_pixel_format(image.encoding));
  }

 private:
  void describe(const RosBag::Message& message) {
    const RealSenseTopic topic(message.topic);
    ByteReader bytes{message.opening};
    if (topic.subject == "/device_0/info" && bytes.counted() == "Serial Number") description_.serial = bytes.counted();
    if (topic.is_depth_unit()) description_.depth_unit_m = bytes.get<float>();
    if (topic.stream == RealSenseTopic::Stream::kOther) return;

    const bool is_depth = topic.stream == RealSenseTopic::Stream::kDepth;
    RealSenseDescription::Stream& stream = description_.of(topic);
    if (is_depth && topic.subject == "info") description_.fps = float(bytes.get<std::uint32_t>());
    if (topic.subject == "info/camera_info") stream.lens = parse_lens(bytes);
    if (topic.is_extrinsics()) {
      stream.stream_from_reference = parse_transform(bytes);
      stream.reference = topic.subject;
    }
    // An image's metadata follow it, one message for each key.
    if (is_depth && topic.subject == "image/metadata" && bytes.counted() == "system_time")
      description_.add_arrival(last_depth_time_us_, bytes.counted());
    if (!topic.is_image()) return;

    if (is_depth) last_depth_time_us_ = MessageHeader(bytes).time_us;
    if (stream.image_count == 0) {
      const std::string whole = bag_.load(message.chunk, message.offset);
      const ImageMessage image(whole);
      if (!is_depth) realsense_pixel_format(image.encoding);  // Refuses one that cannot be read.
      if (is_depth && image.depth_unit_m > 0.0f) description_.depth_unit_m = image.depth_unit_m;
    }
    ++stream.image_count;
  }

  RosBag bag_;
  RealSenseDescription description_;
  std::int64_t last_depth_time_us_ = 0;
};

}  // namespace

std::unique_ptr<Recording> open_realsense_bag(const Path& file) { return std::make_unique<RealSenseBag>(file); }

}  // namespace vrecon
