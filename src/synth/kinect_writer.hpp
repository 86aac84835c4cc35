#pragma once

#include <memory>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// Writes an .mkv file as an Azure Kinect records it in the modes NFOV_UNBINNED and MJPG_720P or MJPG_1080P. Times are
/// kept to a millisecond.
class KinectWriter {
 public:
  /// `start_us` is the device's time at the start of the file. A `delay_us` above 0 marks the camera as a subordinate
  /// that fires so long after the master.
  KinectWriter(const Path& path, const Camera& camera, std::int64_t start_us, std::int64_t delay_us);
  ~KinectWriter();
  KinectWriter(const KinectWriter&) = delete;
  KinectWriter& operator=(const KinectWriter&) = delete;

  /// Appends the view's colour and depth images. Either may be empty, as when a camera drops one.
  void write(const View& view, std::int64_t device_time_us);

  /// Completes the file and gives it its name. Without this call, nothing is left on the disk.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vrecon
