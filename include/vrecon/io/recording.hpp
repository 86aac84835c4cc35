#pragma once

#include <memory>
#include <vrecon/core/files.hpp>
#include <vrecon/io/rig_facts.hpp>
#include <vrecon/sensor/frame.hpp>

namespace vrecon {

struct RecordingInfo {
  std::string source;  ///< The file or device, for messages.
  CameraFacts camera;  ///< All but the pose.
  float fps = 30;
  bool live = false;
  bool synchronised = true;  ///< False if it says itself that its clock is tied to no other camera's.
  bool cut_off = false;      ///< Known once its end has been read.
};

/// The images of one camera, from a file or live.
class Recording {
 public:
  struct Packet {
    bool is_depth = false;
    std::int64_t time_us = 0;  ///< Less any delays that were set, so that one moment has one time in all cameras.
    std::function<void(View&)> decode;  ///< Throws a FrameError if the image is damaged.
  };

  virtual ~Recording() = default;
  const RecordingInfo& info() const { return info_; }

  /// The next depth or colour image. Each kind comes in the order of time.
  virtual std::optional<Packet> next() = 0;

  /// Goes to this time or a little before it. A live camera does nothing.
  virtual void seek(std::int64_t time_us) = 0;

 protected:
  RecordingInfo info_;
};

/// Whether the file starts as an .mkv or a .bag does.
bool is_recording(const Path& file);

/// An Azure Kinect or Orbbec .mkv, or a RealSense .bag.
std::unique_ptr<Recording> open_recording(const Path& file);

/// The serial numbers of the RealSense cameras that are plugged in.
std::vector<std::string> list_realsense_cameras();

/// A live RealSense camera, in its default modes. With `playback`, librealsense plays that .bag in the camera's place.
std::unique_ptr<Recording> open_realsense(const std::string& serial, const std::optional<Path>& playback = {});

/// Writes an .mkv laid out as an Azure Kinect's, in NFOV_UNBINNED and MJPG_720P. Times are kept to a millisecond.
class KinectWriter {
 public:
  /// A `delay_us` above 0 makes it a subordinate camera's. `start_us` is the device's time as the file begins.
  KinectWriter(const Path& path, const Camera& camera, std::int64_t start_us, std::int64_t delay_us);
  ~KinectWriter();
  KinectWriter(const KinectWriter&) = delete;
  KinectWriter& operator=(const KinectWriter&) = delete;

  void write(const View& view, std::int64_t device_time_us);
  void finish();  ///< Only then does the file get its name.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vrecon
