#pragma once

#include <cmath>
#include <memory>
#include <vrecon/core/error.hpp>
#include <vrecon/io/partial_rig.hpp>

#include "io/capture/frame_pairing.hpp"
#include "io/recordings/condition.hpp"

namespace vrecon {

struct RecordingInfo {
  std::string source;    ///< The file or device, for messages.
  PartialCamera camera;  ///< All but the pose.
  float fps = 30;

  /// If it has sound, the time on its images' clock from which the sound's times count.
  std::optional<std::int64_t> sound_origin_us;

  /// Cabled cameras fire this long after the frame's moment, so that their lasers stay out of each other's images.
  std::int64_t depth_delay_us = 0, color_delay_us = 0;
};

/// Where one image lies in a recording, and when it was taken.
struct StoredImage {
  std::int64_t time_us = 0;
  std::int64_t position = 0, extent = 0;  ///< Each format has its own meaning for these two.
  std::int64_t counter = 0;               ///< The camera's own count of its images, or 0 if it keeps none.
};

struct ImageIndex {
  std::vector<StoredImage> depth, color;
  ClockKind clock = ClockKind::kShared;
  Condition condition;
};

/// One camera's recording. Several threads may read from it at once.
class Recording {
 public:
  virtual ~Recording() = default;
  const RecordingInfo& info() const { return info_; }

  /// Goes through the whole file, and lists the images in the order that they are stored in.
  virtual ImageIndex list_images() const = 0;

  /// Returns an image's bytes, for one of the two functions below. All three throw a FrameError if it is damaged.
  virtual std::string load(const StoredImage& image) const = 0;
  virtual Image<std::uint16_t> decode_depth(std::string_view bytes) const = 0;
  virtual Image<Rgb> decode_photo(std::string_view bytes) const = 0;

 protected:
  RecordingInfo info_;
};

const std::vector<std::string>& recording_extensions();

/// Returns whether the file starts as an .mkv, a .bag or a .db3 does.
bool is_recording(const Path& file);

/// Opens an Azure Kinect's or Orbbec's .mkv, or a RealSense .bag or .db3. That reads only the file's beginning.
std::unique_ptr<Recording> open_recording(const Path& file);

std::unique_ptr<Recording> open_kinect_file(const Path& file);
std::unique_ptr<Recording> open_realsense_bag(const Path& file);
std::unique_ptr<Recording> open_realsense_db3(const Path& file);

/// Returns a recording's images in the order of time, on one unbroken clock.
///
/// Listing them takes a pass through the whole file. With a `cache_folder`, the index of a long recording is kept
/// there, so that the other parts of a long capture need no such pass.
ImageIndex index_images(const Recording& recording, const std::optional<Path>& cache_folder);

/// Returns the frame rate of some recordings or live cameras. Throws unless they all have the same.
template <class Source>
float common_fps(const std::vector<std::unique_ptr<Source>>& sources) {
  const RecordingInfo& first = sources[0]->info();
  for (const std::unique_ptr<Source>& source : sources) {
    if (const RecordingInfo& info = source->info(); std::abs(info.fps - first.fps) > 0.5f) {
      throw Error("{} has {:g} frames a second and {} has {:g}; expected one rate", info.source, info.fps, first.source,
                  first.fps);
    }
  }
  return first.fps;
}

/// Returns a serial number if it can serve as a camera's name, and otherwise an empty text.
std::string usable_serial(const std::string& text);

/// Returns whether a time counts from 1970, as a computer's clock does, and not from when a camera was switched on.
inline bool is_wall_clock_time(std::int64_t time_us) { return time_us > 1'000'000'000'000'000; }

}  // namespace vrecon
