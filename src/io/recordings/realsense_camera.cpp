#include <librealsense2/rs.hpp>
#include <vrecon/core/error.hpp>

#include "io/recordings/live_capture.hpp"
#include "io/recordings/realsense_streams.hpp"

namespace vrecon {
namespace {

Lens lens_of(const rs2::stream_profile& stream) {
  const rs2_intrinsics in = stream.as<rs2::video_stream_profile>().get_intrinsics();
  return {.width = in.width,
          .height = in.height,
          .fx = in.fx,
          .fy = in.fy,
          .cx = in.ppx,
          .cy = in.ppy,
          .distortion = realsense_distortion(rs2_distortion_to_string(in.model), in.coeffs)};
}

std::string_view pixels_of(const rs2::video_frame& frame) {
  return {static_cast<const char*>(frame.get_data()), std::size_t(frame.get_stride_in_bytes()) * frame.get_height()};
}

Lens size_of(const rs2::video_frame& frame) { return {frame.get_width(), frame.get_height()}; }

/// Each camera's own clock has its own zero, so until it has learnt the computer's, the time of arrival stands in.
std::int64_t time_us_of(const rs2::frame& frame) {
  const bool on_own_clock = frame.get_frame_timestamp_domain() == RS2_TIMESTAMP_DOMAIN_HARDWARE_CLOCK;
  const double time_ms =
      on_own_clock ? double(frame.get_frame_metadata(RS2_FRAME_METADATA_TIME_OF_ARRIVAL)) : frame.get_timestamp();
  return std::llround(1000 * time_ms);
}

class RealSenseCamera : public LiveCamera {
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
    const rs2::stream_profile depth = profile.get_stream(RS2_STREAM_DEPTH);
    const rs2::stream_profile color = profile.get_stream(RS2_STREAM_COLOR);
    const rs2_extrinsics offset = depth.get_extrinsics_to(color);
    const std::string number = usable_serial(profile.get_device().get_info(RS2_CAMERA_INFO_SERIAL_NUMBER));
    info_ = {.source = "RealSense " + number,
             .camera = {.name = number,
                        .serial = number,
                        .depth_unit_m = profile.get_device().first<rs2::depth_sensor>().get_depth_scale(),
                        .depth = lens_of(depth),
                        .color = lens_of(color),
                        .color_from_depth = realsense_pose(offset.rotation, offset.translation)},
             .fps = float(depth.fps())};
  }

  std::optional<View> next() override try {
    constexpr unsigned kPatienceMs = 3000;
    rs2::frameset frames;
    if (!pipeline_.try_wait_for_frames(&frames, kPatienceMs)) return std::nullopt;
    const rs2::depth_frame depth = frames.get_depth_frame();
    View view{.depth = unpack_depth(pixels_of(depth), size_of(depth), false), .depth_time_us = time_us_of(depth)};
    if (const rs2::video_frame color = frames.get_color_frame()) {
      view.color = unpack_color(pixels_of(color), size_of(color), PixelFormat::kRgb);
      view.color_time_us = time_us_of(color);
    }
    return view;
  } catch (const rs2::error& error) {
    throw Error("{}: {}", info_.source, error.what());
  }

 private:
  rs2::pipeline pipeline_;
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

std::unique_ptr<LiveCamera> open_realsense(const std::string& serial, const std::optional<Path>& playback) try {
  return std::make_unique<RealSenseCamera>(serial, playback);
} catch (const rs2::error& error) {
  throw Error("cannot start the RealSense camera {}: {}", serial, error.what());
}

}  // namespace vrecon
