#pragma once

#include <span>

#include "io/recordings/raw_images.hpp"
#include "io/recordings/recording.hpp"

/// What a RealSense camera says about itself, whether it is live or was recorded to a .bag or a .db3.
namespace vrecon {

/// `model` is librealsense's name for it.
Distortion realsense_distortion(std::string_view model, std::span<const float, 5> terms);

/// From librealsense's extrinsics, whose rotation is stored by columns.
Pose realsense_pose(std::span<const float, 9> rotation, std::span<const float, 3> translation_m);

/// `encoding` is as ROS or librealsense names it. Throws if it is not one for colour that vrecon reads.
PixelFormat realsense_pixel_format(std::string_view encoding);

/// What a topic of a recording, such as "/device_0/sensor_1/Color_0/image/data", is about.
struct RealSenseTopic {
  enum class Stream : std::uint8_t { kOther, kDepth, kColor };

  Stream stream = Stream::kOther;
  std::string_view subject;  ///< What follows the stream's name, such as "image/data"; or else the whole topic.

  explicit RealSenseTopic(std::string_view topic);
  bool is_image() const { return stream != Stream::kOther && subject.starts_with("image/data"); }
  bool is_extrinsics() const { return stream != Stream::kOther && subject.starts_with("tf/"); }
  bool is_depth_unit() const;
};

/// Gathers what the first messages of a recording say about its camera.
struct RealSenseDescription {
  struct Stream {
    std::optional<Lens> lens;
    std::int64_t image_count = 0;

    /// Streams whose extrinsics have the same `reference` are placed relative to the same stream.
    std::optional<Pose> stream_from_reference;
    std::string reference;
  };

  Stream depth, color;
  std::string serial;
  std::optional<float> depth_unit_m;
  float fps = 30;

  /// Added to a time on the camera's own clock, this gives the time on the computer's.
  std::optional<std::int64_t> host_offset_us;

  Stream& of(const RealSenseTopic& topic) { return topic.stream == RealSenseTopic::Stream::kDepth ? depth : color; }

  /// `arrival_ms` is the computer's time when the image of `time_us` arrived.
  void add_arrival(std::int64_t time_us, std::string_view arrival_ms);

  /// Returns whether the rest of the recording can be left unread.
  bool is_complete() const;

  /// Throws if the recording has no depth, or does not describe it.
  RecordingInfo to_info(const Path& file) const;

  /// Moves a recording that was made without global time onto the computer's clock, which other cameras share.
  void use_host_clock(ImageIndex& index) const;
};

}  // namespace vrecon
