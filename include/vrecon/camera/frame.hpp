#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vrecon/camera/rig.hpp>
#include <vrecon/core/image.hpp>

namespace vrecon {

/// What one camera recorded at one moment. All images are empty if it dropped the frame.
struct View {
  /// The depth in steps of the camera's depth_unit_m. It is 0 where nothing was measured.
  Image<std::uint16_t> depth;

  /// It is not 0 on the subject, and has the depth image's size. If it is empty, the library makes one.
  Image<std::uint8_t> mask;

  /// The colour image, which may be empty.
  Image<Rgb> color;

  /// It is not 0 where the colour image may show furniture in front of the subject. It has the depth image's size, or
  /// is empty.
  Image<std::uint8_t> hidden;

  /// When the depth image was taken, on a clock that all cameras share. Images that are only numbered have no time.
  std::optional<std::int64_t> depth_time_us{};

  /// When the colour image was taken, on the same clock.
  std::optional<std::int64_t> color_time_us{};
};

/// What all cameras of a rig recorded at one moment.
struct FrameSet {
  std::int64_t number = 0;              ///< The frame's number in its capture.
  std::vector<View> views;              ///< There is one for each camera, in the rig's order.
  bool context = false;                 ///< A context frame is fused into its neighbours, but gets no mesh of its own.
  std::vector<std::string> warnings{};  ///< What went wrong in reading the frame, without spoiling it.
};

/// Throws an Error that names the camera if an image's size disagrees with the rig.
void validate(const FrameSet& frame, const Rig& rig);

/// Returns a copy of the frame that has no colour images.
FrameSet without_photos(const FrameSet& frame);

/// If a mask is a soft matte, this cuts it at half. A mask of flat labels, such as one for each person, stays.
void cut_soft_matte(Image<std::uint8_t>& mask);

/// Says that from frame `first` on, camera c's image of each moment is stored under a number that is `frames[c]`
/// higher.
struct ViewShifts {
  std::int64_t first = 0;   ///< The number of the first frame that this holds for.
  std::vector<int> frames;  ///< There is one shift for each camera.
};

/// Returns the sum, unless no frame can have that number.
std::optional<std::int64_t> shifted_number(std::int64_t number, int shift);

/// The interface of anything that delivers the frames of a rig in order, such as a folder, a recording or live cameras.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  /// Returns the cameras that the frames come from.
  virtual const Rig& rig() const = 0;

  /// Returns the next frame, or nothing at the end. After a FrameError the source has moved past the bad frame.
  virtual std::optional<FrameSet> next() = 0;

  /// Returns how many frames there are in all, if that is known.
  virtual std::optional<std::int64_t> size() const { return std::nullopt; }

  /// A callback that receives the frames of sample().
  using Visitor = std::function<void(FrameSet)>;

  /// Calls the visitor with up to `count` frames that are spread evenly over the whole capture, whatever range next()
  /// is limited to. Bad frames are skipped. Call it before next(). A source that cannot look ahead gives none.
  virtual void sample(int /*count*/, bool /*with_color*/, const Visitor& /*visit*/) {}

  /// Returns the numbers of all frames, whatever range next() is limited to, if peek() can read them. Otherwise it is
  /// empty.
  virtual std::span<const std::int64_t> all_numbers() const { return {}; }

  /// Returns any one frame, or nothing if it is absent or bad. Several threads may call this at once, before next().
  virtual std::optional<FrameSet> peek(std::int64_t /*number*/, bool /*with_color*/) const { return std::nullopt; }

  /// Pairs the cameras' images anew, in a source that has all_numbers(). `shifts` are in order. Call it before next().
  virtual void shift_views(const std::vector<ViewShifts>& /*shifts*/) {}

  /// Makes next() also return, marked as context, the frames whose numbers lie up to `before` before and `after` after
  /// the range that it is limited to. Bad ones among them are skipped. Call it before next().
  virtual void add_context(int /*before*/, int /*after*/) {}

  /// A callback that says yes or no to a frame's number.
  using FrameTest = std::function<bool(std::int64_t number)>;

  /// Allows next() to skip, without reading them, the frames for which `unneeded` is true. A source may ignore this.
  virtual void pass_over(const FrameTest& /*unneeded*/) {}

  /// Returns a number that changes when the stored images of a frame do, or 0 if the source cannot tell. Any thread may
  /// call this at any time.
  virtual std::uint64_t stamp(std::int64_t /*number*/) const { return 0; }

  /// Returns what has been noticed so far about the capture as a whole.
  virtual std::vector<std::string> warnings() const { return {}; }
};

/// Returns the index, among `all` frames, of sample `i` out of `shown` samples that are spread evenly over them.
inline std::int64_t sampled_index(std::int64_t i, std::int64_t shown, std::int64_t all) {
  return (2 * i + 1) * all / (2 * shown);
}

/// Returns the frames that FrameSource::sample() gives, without their colour images.
std::vector<FrameSet> sample_depth(FrameSource& source, int count);

}  // namespace vrecon
