#pragma once

#include <functional>
#include <optional>
#include <vrecon/camera/rig.hpp>
#include <vrecon/core/image.hpp>

namespace vrecon {

/// What one camera recorded at one moment. All images are empty if it dropped the frame.
struct View {
  Image<std::uint16_t> depth;  ///< In the camera's depth_unit_m; 0 is not measured.
  Image<std::uint8_t>
      mask;          ///< Not 0 on the subject; on the depth image's grid. Without it, a SubjectSegmenter makes one.
  Image<Rgb> color;  ///< Optional.
  Image<std::uint8_t> hidden;  ///< Optional: not 0 where the photo may show furniture in front of the subject.

  /// When each image was taken, on a clock that all cameras share. Images that are only numbered have no time.
  std::optional<std::int64_t> depth_time_us{}, color_time_us{};
};

struct FrameSet {
  std::int64_t number = 0;
  std::vector<View> views;              ///< One per camera, in the rig's order.
  bool context = false;                 ///< It only serves its neighbours, and gets no mesh of its own.
  std::vector<std::string> warnings{};  ///< What went wrong in reading it, without spoiling it.
};

/// Throws an Error that names the camera if an image's size disagrees with the rig.
void validate(const FrameSet& frame, const Rig& rig);

/// Anything that delivers the frames of a rig in order.
class FrameSource {
 public:
  virtual ~FrameSource() = default;
  virtual const Rig& rig() const = 0;

  /// The next frame, or nothing at the end. After a FrameError the source has moved past the bad frame.
  virtual std::optional<FrameSet> next() = 0;

  /// How many frames there are in all, where that is known.
  virtual std::optional<std::int64_t> size() const { return std::nullopt; }

  /// Shows up to `count` frames that are spread evenly over the whole capture, whatever range next() is limited to, and
  /// passes over bad ones. Call it before next(). A source that cannot look ahead shows none.
  using Visitor = std::function<void(FrameSet)>;
  virtual void sample(int /*count*/, bool /*with_color*/, const Visitor& /*visit*/) {}

  /// Has next() also give, as context, the frames whose numbers lie this far before and after the range that it is
  /// limited to, but for bad ones. Call it before next().
  virtual void add_context(int /*before*/, int /*after*/) {}

  /// Lets next() leave unread the frames of its range that `unneeded` names. A source need not take the offer.
  using FrameTest = std::function<bool(std::int64_t number)>;
  virtual void pass_over(const FrameTest& /*unneeded*/) {}

  /// A number that changes when the stored images of this frame do. It is 0 where a source cannot tell. Any
  /// thread may call this at any time.
  virtual std::uint64_t stamp(std::int64_t /*number*/) const { return 0; }

  /// What has been noticed so far about the capture as a whole.
  virtual std::vector<std::string> warnings() const { return {}; }
};

/// Which of `all` frames is the `i`th of `shown` that are spread evenly.
inline std::int64_t sampled_index(std::int64_t i, std::int64_t shown, std::int64_t all) {
  return (2 * i + 1) * all / (2 * shown);
}

/// What FrameSource::sample shows, without colour.
std::vector<FrameSet> sample_depth(FrameSource& source, int count);

}  // namespace vrecon
