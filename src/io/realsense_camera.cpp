#include <deque>
#include <librealsense2/rs.hpp>
#include <vrecon/core/error.hpp>

#include "io/recording_formats.hpp"

namespace vrecon {
namespace {

Lens lens_of(const rs2::stream_profile& stream) {
  const rs2_intrinsics in = stream.as<rs2::video_stream_profile>().get_intrinsics();
  return {in.width,
          in.height,
          in.fx,
          in.fy,
          in.ppx,
          in.ppy,
          realsense_distortion(rs2_distortion_to_string(in.model), in.coeffs)};
}

class RealSenseCamera : public Recording {
 public:
  RealSenseCamera(const std::string& serial, const std::optional<Path>& playback) {
    rs2::config config;
    if (playback) {
      config.enable_device_from_file(playback->string(), false);
    } else {
      config.enable_device(serial);
    }
    config.enable_stream(RS2_STREAM_DEPTH, RS2_FORMAT_Z16);
    config.enable_stream(RS2_STREAM_COLOR, RS2_FORMAT_RGB8);
    const rs2::pipeline_profile profile = pipeline_.start(config);
    const rs2::stream_profile depth = profile.get_stream(RS2_STREAM_DEPTH),
                              color = profile.get_stream(RS2_STREAM_COLOR);
    const rs2_extrinsics offset = depth.get_extrinsics_to(color);
    Pose color_from_depth(Eigen::Translation3f{Vec3(offset.translation)});
    color_from_depth.linear() = Eigen::Matrix3f(offset.rotation);
    const std::string number = usable_serial(profile.get_device().get_info(RS2_CAMERA_INFO_SERIAL_NUMBER));
    const float unit_m = profile.get_device().first<rs2::depth_sensor>().get_depth_scale();
    info_ = {"RealSense " + number,
             {number, number, unit_m, {}, lens_of(depth), lens_of(color), color_from_depth},
             float(depth.fps()),
             true};
  }

  std::optional<Packet> next() override try {
    constexpr unsigned kPatienceMs = 3000;
    if (rs2::frameset frames; waiting_.empty() && pipeline_.try_wait_for_frames(&frames, kPatienceMs)) {
      const rs2::depth_frame depth = frames.get_depth_frame();
      // Each camera's own clock has its own zero. The time of arrival is the computer's.
      const bool own_clock = depth.get_frame_timestamp_domain() == RS2_TIMESTAMP_DOMAIN_HARDWARE_CLOCK;
      const double time_ms =
          own_clock ? double(depth.get_frame_metadata(RS2_FRAME_METADATA_TIME_OF_ARRIVAL)) : depth.get_timestamp();
      for (const rs2::video_frame& frame : {frames.get_color_frame(), rs2::video_frame(depth)}) {
        if (frame) add(frame, std::llround(1000 * time_ms));
      }
    }
    if (waiting_.empty()) return std::nullopt;
    Packet packet = std::move(waiting_.front());
    waiting_.pop_front();
    return packet;
  } catch (const rs2::error& error) {
    throw Error("{}: {}", info_.source, error.what());
  }

  void seek(std::int64_t /*time_us*/) override {}

 private:
  /// The pixels are copied, since librealsense has only a few buffers.
  void add(const rs2::video_frame& frame, std::int64_t time_us) {
    const bool is_depth = frame.is<rs2::depth_frame>();
    const Lens size{frame.get_width(), frame.get_height()};
    std::string bytes(static_cast<const char*>(frame.get_data()),
                      std::size_t(frame.get_stride_in_bytes()) * size.height);
    waiting_.emplace_back(is_depth, time_us, [is_depth, size, pixels = std::move(bytes)](View& view) {
      if (is_depth) view.depth = unpack_depth(pixels, size, false);
      if (!is_depth) view.color = unpack_color(pixels, size, PixelFormat::kRgb);
    });
  }

  rs2::pipeline pipeline_;
  std::deque<Packet> waiting_;
};

}  // namespace

std::vector<std::string> list_realsense_cameras() try {
  std::vector<std::string> serials;
  for (const rs2::device& device : rs2::context().query_devices(RS2_PRODUCT_LINE_DEPTH))
    serials.emplace_back(device.get_info(RS2_CAMERA_INFO_SERIAL_NUMBER));
  std::ranges::sort(serials);
  return serials;
} catch (const rs2::error& error) {
  throw Error("cannot look for RealSense cameras: {}", error.what());
}

std::unique_ptr<Recording> open_realsense(const std::string& serial, const std::optional<Path>& playback) try {
  return std::make_unique<RealSenseCamera>(serial, playback);
} catch (const rs2::error& error) {
  throw Error("cannot start the RealSense camera {}: {}", serial, error.what());
}

}  // namespace vrecon
