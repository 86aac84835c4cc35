#pragma once

#include <optional>
#include <span>
#include <vrecon/io/stored_capture.hpp>

/// Decides which images of several cameras show the same moment. Recordings, live cameras and files that are named by
/// their time all come through here.
namespace vrecon {

/// Groups the depth images of several cameras into frames, by the images' own times.
///
/// No grid of frame times is assumed, since real cameras run off their nominal rate and drift apart. Instead the
/// cameras' next images are laid on a circle that is one period around, and the circle is cut at its widest gap. That
/// makes the frame as short as it can be: two cameras are never much more than half a period apart.
class FramePairer {
 public:
  struct Group {
    std::vector<std::size_t> cameras;  ///< The next image of each of these belongs to the group, and is used up.

    /// The frame's number counts from 0, and skips the periods in which no camera had an image. A group has none if it
    /// is surplus: it repeats a moment, or its camera has drifted so far ahead that it has an image too many.
    std::optional<std::int64_t> number;
  };

  FramePairer(std::size_t camera_count, double period_us) : period_us_(period_us), last_used_(camera_count) {}

  /// `times_us` has each camera's next image, or nothing for a camera that has ended. At least one must have one.
  Group next(std::span<const std::optional<std::int64_t>> times_us);

 private:
  struct UsedImage {
    std::int64_t time_us = 0, number = 0;
  };

  /// The camera that fires first in a frame, and how many periods after the earliest image it next does so.
  struct Lead {
    std::size_t camera = 0;
    double phase = 0;
  };

  double periods_between(std::int64_t from_us, std::int64_t to_us) const;
  Lead find_lead(std::span<const std::optional<std::int64_t>> times_us, std::int64_t earliest_us) const;
  std::int64_t number_for(const Group& group, std::span<const std::optional<std::int64_t>> times_us) const;

  double period_us_;
  std::vector<std::optional<UsedImage>> last_used_;  ///< For each camera.
  std::optional<UsedImage> last_frame_;
  std::optional<std::size_t> lead_camera_;
};

inline constexpr int kNoImage = -1;

/// Which depth image each camera has in each frame.
struct FrameTable {
  std::vector<std::int64_t> numbers;

  /// For each camera and frame, the image's place in that camera's list, or kNoImage.
  std::vector<std::vector<int>> images;

  /// Returns the places of those of a camera's `image_count` images that are in no frame.
  std::vector<int> unused(std::size_t camera, std::size_t image_count) const;
};

/// Each camera's times must rise.
FrameTable pair_by_time(std::span<const std::vector<std::int64_t>> times_us, double period_us);

/// Fits a rate to the times that a table was paired by, of the camera that is in most frames. `nominal_fps` is kept if
/// it puts every frame within a quarter of a period of the same time.
FrameRate measure_rate(const FrameTable& table, std::span<const std::vector<std::int64_t>> times_us, float nominal_fps);

/// Each camera's numbers must rise.
FrameTable pair_by_number(std::span<const std::vector<std::int64_t>> numbers);

/// A photo or mask belongs to the nearest depth image, if that is within this many periods. It is a little over a half,
/// so that colour which runs half a period out of step is not lost to jitter.
inline constexpr double kPhotoReachPeriods = 0.6;

/// Which of one camera's photos, or masks, goes with each of its depth images.
struct ImageMatches {
  std::vector<int> of_depth;  ///< For each depth image, the place of the nearest one, or kNoImage.
  std::vector<int> unused;    ///< The places of those that go with no depth image.
};

/// Both lists rise, and may hold times or frame numbers. Images more than `reach` apart do not match.
ImageMatches match_nearest(std::span<const std::int64_t> depth, std::span<const std::int64_t> others, double reach);

/// What is known about the clock that a camera's times were read from.
enum class ClockKind : std::uint8_t {
  kShared,    ///< All cameras are thought to have the same clock, such as a computer's.
  kCabled,    ///< Likewise, and sync cables also make the cameras start and stop together.
  kOwn,       ///< Counts from when this camera started, so it agrees with the others only roughly.
  kUnplaced,  ///< The times count from an unknown moment.
};

struct CameraClock {
  ClockKind kind = ClockKind::kShared;
  std::int64_t first_us = 0, last_us = 0;  ///< The times of the first and the last depth image.
};

/// Returns the offset that the user gave for each camera, if any. Throws if one names no camera of the rig.
std::vector<std::optional<std::int64_t>> given_offsets_us(const Rig& rig, const ClockOptions& options);

/// Returns what to add to each camera's times. Throws an Error that suggests offsets if the clocks cannot be one.
std::vector<std::int64_t> settle_offsets_us(const Rig& rig, std::vector<CameraClock> clocks,
                                            const ClockOptions& options, double period_us);

}  // namespace vrecon
