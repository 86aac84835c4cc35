#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vrecon/camera/rig.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/image.hpp>
#include <vrecon/core/warning.hpp>

namespace vrecon {

/// What one camera recorded at one moment. All images are empty if it dropped the frame.
struct View {
  /// The depth in steps of the camera's depth_unit_m. It is 0 where nothing was measured.
  Image<std::uint16_t> depth;

  /// Non-zero on the subject, and of the depth image's size. If it is empty, the library makes one.
  Image<std::uint8_t> mask;

  /// May be empty.
  Image<Rgb> color;

  /// Non-zero where the colour image may show furniture in front of the subject. Empty, or of the depth image's size.
  Image<std::uint8_t> hidden;

  /// When the depth image was taken, on a clock that all cameras share. Images that are only numbered have no time.
  std::optional<std::int64_t> depth_time_us{};

  /// When the colour image was taken, on the same clock.
  std::optional<std::int64_t> color_time_us{};
};

/// What all cameras of a rig recorded at one moment.
struct FrameSet {
  std::int64_t number = 0;
  std::vector<View> views;          ///< One for each camera, in the rig's order.
  bool context = false;             ///< A context frame is fused into its neighbours, but gets no mesh of its own.
  std::vector<Warning> warnings{};  ///< What went wrong in reading the frame, without spoiling it.
};

/// Throws an Error that names the camera if an image's size disagrees with the rig.
void validate(const FrameSet& frame, const Rig& rig);

/// Returns a copy of the frame that has no colour images.
FrameSet without_photos(const FrameSet& frame);

/// If a mask is a soft matte, cuts it at half. A mask of flat labels, such as one for each person, stays.
void cut_soft_matte(Image<std::uint8_t>& mask);

/// Returns, for each camera, the median of each pixel's depth over the frames. It is 0 where most of them have none.
std::vector<Image<std::uint16_t>> steady_depth(const Rig& rig, std::span<const FrameSet> frames);

/// Frame numbers from `first` up to, but without, `end`.
struct FrameRange {
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();

  bool contains(std::int64_t number) const { return number >= first && number < end; }
  bool operator==(const FrameRange&) const = default;

  /// Reads "A:B"; either number may be left out.
  static FrameRange parse(std::string_view text);
};

/// Returns "000012" for frame 12.
std::string frame_name(std::int64_t number);

/// Returns the number that a file is named after, if its name is a number and nothing else.
std::optional<std::int64_t> frame_number(const Path& file);

/// Returns the sum, unless no frame can have that number.
std::optional<std::int64_t> shifted_number(std::int64_t number, int shift);

}  // namespace vrecon
