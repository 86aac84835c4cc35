#pragma once

#include <functional>
#include <vrecon/camera/frame.hpp>

namespace vrecon {

class FrameStore;

/// Delivers the frames of a rig in order: a folder, recordings, live cameras, or your own.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  virtual const Rig& rig() const = 0;

  /// Returns the next frame, or nothing at the end. After a FrameError the source has moved past the bad frame.
  virtual std::optional<FrameSet> next() = 0;

  /// Returns what has been noticed so far about the capture as a whole.
  virtual std::vector<Warning> warnings() const { return {}; }

  /// Returns random access to the frames, if there is any. Jobs then read through that, and not through next().
  virtual FrameStore* store() { return nullptr; }

  /// Live cameras return a frame for a survey, outside their sequence and a pause after the last such frame.
  virtual std::optional<FrameSet> snapshot() { return std::nullopt; }
};

/// The rate at which cameras really ran, by their images' own times.
struct FrameRate {
  float fps = 30;
  double unevenness_s = 0;  ///< No frame was taken further than this from the time that `fps` gives it.
};

/// A recording that has a sound track.
struct RecordedSound {
  Path file;
  double start_s = 0;  ///< Time 0 in the file is this long after frame 0.
};

/// What is known of a stored capture before any frame is read. Numbers are in rising order.
struct CaptureIndex {
  std::vector<std::int64_t> all_numbers;  ///< The frames that any camera has a depth image for.
  std::vector<std::int64_t> numbers;      ///< Those of them that are to be made.
  FrameRange all_running;                 ///< In this range no camera has yet to start, or has stopped.
  /// Measured, since a camera that is labelled 30 may run at 29.97, which adds up to a frame in half a minute. It is
  /// the rig's rate if the images have no times, or if the capture is too short for it to matter.
  FrameRate rate;
  std::optional<RecordedSound> sound;
};

/// From frame `first` on, camera c's image of each moment is stored under a number that is `frames[c]` higher.
struct ViewShifts {
  std::int64_t first = 0;
  std::vector<int> frames;
};

/// Random access to a capture. Several threads may read at once.
class FrameStore {
 public:
  virtual ~FrameStore() = default;

  virtual const CaptureIndex& index() const = 0;

  /// Reads any of the index's `all_numbers`. Throws a FrameError if that frame is damaged.
  virtual FrameSet read(std::int64_t number, bool with_color = true) const = 0;

  /// Reads what is left of a frame: a damaged view is left out and named in a warning, unless it is the last.
  virtual FrameSet salvage(std::int64_t number) const { return read(number); }

  /// Returns a number that changes when the stored images of a frame do, even of one that is absent.
  virtual std::uint64_t digest(std::int64_t number) const = 0;

  /// Pairs the cameras' images anew, as Survey::view_shifts says. No thread may be reading.
  virtual void shift_views(const std::vector<ViewShifts>& shifts) = 0;

  /// Returns nothing for a frame that is absent or damaged.
  std::optional<FrameSet> try_read(std::int64_t number, bool with_color) const;
};

/// Returns the index, among `all` frames, of sample `i` out of `shown` samples that are spread evenly over them.
inline std::int64_t sampled_index(std::int64_t i, std::int64_t shown, std::int64_t all) {
  return (2 * i + 1) * all / (2 * shown);
}

/// Visits up to `count` frames without using any up: spread over the whole of a store, or else snapshots. Damaged ones
/// are skipped.
void sample_frames(FrameSource& source, int count, bool with_color, const std::function<void(FrameSet)>& visit);
std::vector<FrameSet> sample_frames(FrameSource& source, int count, bool with_color = false);

}  // namespace vrecon
