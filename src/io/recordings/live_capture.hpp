#pragma once

#include <vrecon/io/capture.hpp>

#include "io/recordings/recording.hpp"

namespace vrecon {

class LiveCamera {
 public:
  virtual ~LiveCamera() = default;
  const RecordingInfo& info() const { return info_; }

  /// Waits for the next depth image, with its time and its photo. Returns nothing if the camera has stopped.
  virtual std::optional<View> next() = 0;

 protected:
  RecordingInfo info_;
};

/// Returns the serial numbers of those that are plugged in.
std::vector<std::string> list_realsense_cameras();

/// Starts a RealSense camera in its default modes. With `playback`, librealsense plays that .bag in the camera's place.
std::unique_ptr<LiveCamera> open_realsense(const std::string& serial, const std::optional<Path>& playback = {});

/// Live cameras as one capture. They drop images whenever the reader is slow, each at other moments, so this waits for
/// a frame that all of them have. The first such frame is number 0.
class LiveCapture : public FrameSource {
 public:
  /// The cameras are in the rig's order.
  LiveCapture(std::vector<std::unique_ptr<LiveCamera>> cameras, Rig rig, const OpenOptions& options);

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override;
  std::optional<FrameSet> snapshot() override;
  std::vector<Warning> warnings() const override { return warnings_; }
  void add_warning(Warning warning) { warnings_.push_back(std::move(warning)); }

 private:
  /// Returns the time of each camera's next image, after waiting for those that have not come yet.
  std::vector<std::optional<std::int64_t>> await_images();
  std::optional<FrameSet> await_frame();

  std::vector<std::unique_ptr<LiveCamera>> cameras_;
  Rig rig_;
  FrameRange range_;
  std::vector<std::optional<std::int64_t>> offsets_us_;
  FramePairer pairer_;
  std::vector<std::optional<View>> waiting_;
  std::vector<bool> has_stopped_;
  std::optional<std::int64_t> first_number_;  ///< The pairer's number for frame 0.
  std::vector<Warning> warnings_;
};

}  // namespace vrecon
