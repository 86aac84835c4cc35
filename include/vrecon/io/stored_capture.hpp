#pragma once

#include <limits>
#include <map>
#include <vrecon/camera/frame_source.hpp>
#include <vrecon/core/files.hpp>

namespace vrecon {

/// How the cameras' clocks relate to each other, where their images are paired by time.
struct ClockOptions {
  /// Each offset is added to the times of the camera that has this name or serial number.
  std::map<std::string, double> offsets_ms;

  /// Assumes that the first images of all cameras are of one moment. That suits a scene in which nothing moves.
  bool align_starts = false;
};

/// A capture on disk. Its frames are all known in advance, and can be read in any order and from several threads.
class StoredCapture : public FrameSource, public FrameStore {  // NOLINT(misc-multiple-inheritance): interfaces.
 public:
  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override;
  std::vector<Warning> warnings() const override { return warnings_; }
  FrameStore* store() override { return this; }

  const CaptureIndex& index() const override { return index_; }
  /// A damaged depth image or mask is a FrameError. A damaged photo is left out, and named in the frame's warnings.
  FrameSet read(std::int64_t number, bool with_color = true) const override {
    return read_views(number, with_color, /*salvages=*/false);
  }
  FrameSet salvage(std::int64_t number) const override {
    return read_views(number, /*with_color=*/true, /*salvages=*/true);
  }
  std::uint64_t digest(std::int64_t number) const override;
  void shift_views(const std::vector<ViewShifts>& shifts) override { shifts_ = shifts; }

  /// The frames within the range that any camera has a depth image for, in order.
  const std::vector<std::int64_t>& numbers() const { return index_.numbers; }

  void add_warning(Warning warning) { warnings_.push_back(std::move(warning)); }

  /// Has a camera's photos decoded at a half, a quarter or an eighth of their size, as far as their focal length stays
  /// at least this, and changes its colour lens in rig() to match. That is much quicker, but only for JPEGs, so other
  /// photos stay as they are. Call it before any frame is read.
  void reduce_photos(std::size_t camera, float least_focal_px);

 protected:
  explicit StoredCapture(Rig rig);

  /// A subclass's constructor calls this with the numbers of all frames, in order. A frame's position in that list is
  /// its `index` below. Without a measured rate, the rig's holds. Throws if the range has none of the frames.
  void set_frames(std::vector<std::int64_t> all_numbers, const FrameRange& range, const std::optional<FrameRate>& rate);

  /// Returns how many times shorter than stored the sides of a camera's photos are to be.
  int photo_reduction(std::size_t camera) const { return photo_reductions_[camera]; }

  Rig rig_;
  CaptureIndex index_;

 private:
  /// Returns a camera's depth and mask, or an empty view if it has no depth image in this frame.
  virtual View read_depth_and_mask(std::size_t index, std::size_t camera) const = 0;

  /// Adds the photo to a view, if there is one.
  virtual void read_photo(std::size_t index, std::size_t camera, View& view) const = 0;

  /// Returns the bytes of a camera's depth image, mask and photo as they are stored. A missing one is empty.
  virtual std::array<std::string, 3> read_stored_bytes(std::size_t index, std::size_t camera) const = 0;

  /// Returns the index under which a camera's view of this frame is stored, if there is one.
  std::optional<std::size_t> index_of(std::int64_t number, std::size_t camera) const;

  FrameSet read_views(std::int64_t number, bool with_color, bool salvages) const;

  std::size_t frames_given_ = 0;
  std::vector<ViewShifts> shifts_;
  std::vector<int> photo_reductions_ = std::vector<int>(rig_.cameras.size(), 1);
  std::vector<Warning> warnings_;
};

}  // namespace vrecon
