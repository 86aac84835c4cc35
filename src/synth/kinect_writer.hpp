#pragma once

#include <memory>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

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
