#include <algorithm>
#include <vrecon/io/images.hpp>

#include "io/recordings/realsense_streams.hpp"
#include "io/recordings/rosbag2.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {
namespace {

/// librealsense keeps all but the images in messages of text, such as "width=848;height=480;coeffs=0,0,0,0,0".
class Fields {
 public:
  explicit Fields(std::string_view message) : text_(fmt::format(";{};", CdrReader(message).text())) {}

  /// Returns an empty text if there is no such key.
  std::string_view text(std::string_view key) const {
    const std::size_t at = text_.find(fmt::format(";{}=", key));
    if (at == std::string::npos) return {};
    const std::string_view rest = std::string_view(text_).substr(at + key.size() + 2);
    return rest.substr(0, rest.find(';'));
  }

  double number(std::string_view key) const { return parse(text(key), key); }

  template <std::size_t Count>
  std::array<float, Count> numbers(std::string_view key) const {
    std::array<float, Count> values{};
    std::string_view rest = text(key);
    for (float& value : values) {
      const std::string_view word = rest.substr(0, rest.find(','));
      value = float(parse(word, key));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
    return values;
  }

 private:
  static double parse(std::string_view word, std::string_view key) {
    constexpr double kLargest = 1e14;  // Beyond any time in milliseconds.
    const std::optional<double> value = parse_double(word);
    if (!value || !(std::abs(*value) < kLargest)) throw FrameError("{} is {:.40?}; expected a number", key, word);
    return *value;
  }

  std::string text_;
};

Lens parse_lens(const Fields& fields) {
  const auto pixels = [&](const char* key) { return int(std::clamp(fields.number(key), 0.0, 1e9)); };
  return {.width = pixels("width"),
          .height = pixels("height"),
          .fx = float(fields.number("fx")),
          .fy = float(fields.number("fy")),
          .cx = float(fields.number("ppx")),
          .cy = float(fields.number("ppy")),
          .distortion = realsense_distortion(fields.text("model"), fields.numbers<5>("coeffs"))};
}

/// The time in an image's own header says when the recorder got to it. When it was taken is in its metadata.
std::int64_t time_us_in(const Fields& metadata) { return std::llround(1000 * metadata.number("timestamp")); }

/// A sensor_msgs/Image or, where the recorder compressed, a sensor_msgs/CompressedImage.
struct CdrImageMessage {
  std::string encoding;
  std::string pixels;  ///< Packed rows, or a PNG file.
  bool is_png = false, big_endian = false;

  CdrImageMessage(std::string_view message, bool compressed) {
    CdrReader fields(message);
    fields.number();  // The header has seconds, nanoseconds and a name.
    fields.number();
    fields.text();
    if (compressed) {
      read_compressed(fields);
      return;
    }
    fields.number();  // The height and the width.
    fields.number();
    encoding = fields.text();
    big_endian = fields.byte() != 0;
    fields.number();  // The length of a row.
    pixels = fields.byte_array();
  }

 private:
  /// The format reads "16UC1; compressedDepth png", "rgb8; png compressed bgr8" or "YUYV; zstd; 848x480 step=1696".
  void read_compressed(CdrReader& fields) {
    constexpr std::size_t kDepthPreambleBytes = 12;
    const std::string_view format = fields.text();
    ByteReader data{fields.byte_array()};
    encoding = format.substr(0, format.find(';'));
    is_png = format.find("; zstd") == std::string_view::npos;
    if (format.find("compressedDepth") != std::string_view::npos) data.read(kDepthPreambleBytes);
    pixels = is_png ? std::string(data.rest) : decompress_zstd(data.rest);
  }
};

class RealSenseDb3 : public Recording {
 public:
  explicit RealSenseDb3(const Path& file) : bag_(file) {
    bag_.scan([&](const RosBag2::Message& message) {
      try {
        describe(message);
      } catch (const FrameError&) {
        return true;  // The damage is reported when the images are listed, or below if it leaves something unknown.
      }
      return !description_.is_complete();
    });
    if (description_.depth.image_count == 0)
      throw Error("this ROS 2 bag has no RealSense depth stream; expected a .db3 from the RealSense Viewer or SDK");
    info_ = description_.to_info(file);
  }

  ImageIndex list_images() const override {
    ImageIndex index;
    std::optional<std::int64_t> untimed_depth, untimed_color;  // Images that wait for the metadata that follow them.
    const Condition condition = bag_.scan([&](const RosBag2::Message& message) {
      const RealSenseTopic topic(message.topic);
      if (topic.stream == RealSenseTopic::Stream::kOther) return true;
      const bool is_depth = topic.stream == RealSenseTopic::Stream::kDepth;
      std::optional<std::int64_t>& untimed = is_depth ? untimed_depth : untimed_color;
      if (topic.is_image() && std::exchange(untimed, message.id)) ++index.condition.damaged_places;
      if (topic.subject != "image/metadata" || !untimed) return true;
      try {
        const Fields metadata(bag_.load(message.id));
        const auto counter = std::int64_t(parse_double(metadata.text("Frame number")).value_or(0));
        (is_depth ? index.depth : index.color)
            .push_back({.time_us = time_us_in(metadata), .position = *untimed, .counter = counter});
      } catch (const FrameError&) {
        ++index.condition.damaged_places;
      }
      untimed.reset();
      return true;
    });
    index.condition.cut_off = condition.cut_off || untimed_depth || untimed_color;
    index.condition.damaged_places += condition.damaged_places;
    description_.use_host_clock(index);
    return index;
  }

  std::string load(const StoredImage& image) const override { return bag_.load(image.position); }

  Image<std::uint16_t> decode_depth(std::string_view bytes) const override {
    const CdrImageMessage image(bytes, depth_is_compressed_);
    if (image.is_png) return vrecon::decode_depth(image.pixels, "a depth image");
    return unpack_depth(image.pixels, info_.camera.depth.value_or(Lens{}), image.big_endian);
  }

  Image<Rgb> decode_photo(std::string_view bytes) const override {
    const CdrImageMessage image(bytes, color_is_compressed_);
    if (image.is_png) return decode_color(image.pixels, "a colour image");
    return unpack_color(image.pixels, info_.camera.color.value_or(Lens{}), realsense_pixel_format(image.encoding));
  }

 private:
  void describe(const RosBag2::Message& message) {
    const RealSenseTopic topic(message.topic);
    const auto fields = [&] { return Fields(bag_.load(message.id)); };
    if (topic.subject == "/device_0/info" && description_.serial.empty())
      description_.serial = fields().text("Serial Number");
    if (topic.is_depth_unit())
      description_.depth_unit_m = float(parse_double(CdrReader(bag_.load(message.id)).text()).value_or(0));
    if (topic.stream == RealSenseTopic::Stream::kOther) return;

    const bool is_depth = topic.stream == RealSenseTopic::Stream::kDepth;
    RealSenseDescription::Stream& stream = description_.of(topic);
    if (is_depth && topic.subject == "info") description_.fps = float(fields().number("fps"));
    if (topic.subject == "camera_info") stream.lens = parse_lens(fields());
    if (topic.is_extrinsics()) {
      const Fields pose = fields();
      stream.stream_from_reference = realsense_pose(pose.numbers<9>("rotation"), pose.numbers<3>("translation"));
      stream.reference = topic.subject;
    }
    if (is_depth && topic.subject == "image/metadata") {
      const Fields metadata = fields();
      description_.add_arrival(time_us_in(metadata), metadata.text("system_time"));
      const double unit_m = parse_double(metadata.text("depth_units")).value_or(0);
      if (unit_m > 0) description_.depth_unit_m = float(unit_m);
    }
    if (!topic.is_image() || stream.image_count++ > 0) return;

    (is_depth ? depth_is_compressed_ : color_is_compressed_) = topic.subject != "image/data";
    if (is_depth) return;
    const CdrImageMessage image(bag_.load(message.id), color_is_compressed_);
    if (!image.is_png) realsense_pixel_format(image.encoding);  // Refuses one that cannot be read.
  }

  RosBag2 bag_;
  RealSenseDescription description_;
  bool depth_is_compressed_ = false, color_is_compressed_ = false;
};

}  // namespace

std::unique_ptr<Recording> open_realsense_db3(const Path& file) { return std::make_unique<RealSenseDb3>(file); }

}  // namespace vrecon
