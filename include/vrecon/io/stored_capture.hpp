#pragma once

#include <limits>
#include <map>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// Frame numbers from `first` up to, but without, `end`.
struct FrameRange {
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();

  bool contains(std::int64_t number) const { return number >= first && number < end; }

  /// Reads "A:B"; either number may be left out.
  static FrameRange parse(std::string_view text);
};

/// Returns "000012" for frame 12.
std::string frame_name(std::int64_t number);

/// Returns the number that a file is named after, if its name is a number and nothing else.
std::optional<std::int64_t> frame_number(const Path& file);

/// How the cameras' clocks relate to each other, where their images are paired by time.
struct ClockOptions {
  /// Each offset is added to the times of the camera that has this name or serial number.
  std::map<std::string, double> offsets_ms;

  /// Takes the first images of all cameras to be of one moment. That suits a scene in which nothing moves.
  bool align_starts = false;
};

/// The rate at which cameras really ran, by their images' own times.
struct FrameRate {
  float fps = 30;
  double unevenness_s = 0;  ///< No frame was taken further than this from the time that `fps` gives it.
};

/// A capture on disk. Its frames are all known in advance, and can be read in any order and from several threads.
class StoredCapture : public FrameSource {
 public:
  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override;
  std::optional<std::int64_t> size() const override { return std::ssize(numbers_); }
  void sample(int count, bool with_color, const Visitor& visit) override;
  std::span<const std::int64_t> all_numbers() const override { return all_numbers_; }
  std::optional<FrameSet> peek(std::int64_t number, bool with_color) const override;
  void shift_views(const std::vector<ViewShifts>& shifts) override { shifts_ = shifts; }
  void add_context(int before, int after) override;
  void pass_over(const FrameTest& unneeded) override { unneeded_ = unneeded; }
  std::uint64_t stamp(std::int64_t number) const override;
  std::vector<std::string> warnings() const override { return warnings_; }
  void add_warning(std::string warning) { warnings_.push_back(std::move(warning)); }

  /// The frames within the range that any camera has a depth image for, in order.
  const std::vector<std::int64_t>& numbers() const { return numbers_; }

  /// A camera that is labelled 30 may run at 29.97, which adds up to a frame in half a minute. This is the rig's rate
  /// where the images have no times, or where the capture is too short for it to matter.
  FrameRate rate() const { return measured_rate_.value_or(FrameRate{rig_.fps}); }

  /// From now on a damaged depth image or mask costs only its camera's view, and is named in the frame's warnings. It
  /// is still a FrameError if no view is left.
  void leave_out_damaged_views() { leaves_out_damaged_views_ = true; }

  /// Reads any frame of the capture, within the range or not. A damaged depth image or mask is a FrameError. A damaged
  /// photo is left out, and named in the frame's warnings.
  FrameSet read(std::int64_t number, bool with_color = true) const;

  /// Has a camera's photos decoded at a half, a quarter or an eighth of their size, as far as their focal length stays
  /// at least this, and changes its colour lens in rig() to match. That is much quicker, but only for JPEGs, so other
  /// photos stay as they are. Call it before any frame is read.
  void reduce_photos(std::size_t camera, float least_focal_px);

 protected:
  explicit StoredCapture(Rig rig);

  /// A subclass's constructor calls this with the numbers of all frames, in order. A frame's place in that list is its
  /// `index` below. Throws if the range has none of them.
  void set_frames(std::vector<std::int64_t> all_numbers, const FrameRange& range);

  /// Limits sample() to the frames from index `first` up to, but without, `end`.
  void set_sampled_span(std::int64_t first, std::int64_t end);

  /// Returns how many times shorter than stored the sides of a camera's photos are to be.
  int photo_reduction(std::size_t camera) const { return photo_reductions_[camera]; }

  Rig rig_;
  std::optional<FrameRate> measured_rate_;

 private:
  /// Returns a camera's depth and mask, or an empty view if it has no depth image in this frame.
  virtual View read_depth_and_mask(std::size_t index, std::size_t camera) const = 0;

  /// Adds the photo to a view, if there is one.
  virtual void read_photo(std::size_t index, std::size_t camera, View& view) const = 0;

  /// Returns the bytes of a camera's depth image, mask and photo as they are stored. A missing one is empty.
  virtual std::array<std::string, 3> read_stored_bytes(std::size_t index, std::size_t camera) const = 0;

  /// Returns the index of the first frame whose number is at least this.
  std::size_t first_index_from(std::int64_t number) const;

  /// Returns the index under which a camera's view of this frame is stored, if there is one.
  std::optional<std::size_t> index_of(std::int64_t number, std::size_t camera) const;

  std::vector<std::int64_t> all_numbers_, numbers_;
  FrameRange range_;
  std::size_t next_index_ = 0, end_index_ = 0;  ///< What next() has yet to give, with the context.
  std::int64_t first_sampled_ = 0, end_sampled_ = 0;
  std::vector<ViewShifts> shifts_;
  std::vector<int> photo_reductions_ = std::vector<int>(rig_.cameras.size(), 1);
  FrameTest unneeded_;
  bool leaves_out_damaged_views_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace vrecon
