#pragma once

#include <set>

#include "pipeline/run/output_folder.hpp"
#include <vrecon/take/tracker.hpp>

namespace vrecon {

/// Tracks and codes a run's meshes as they come, and hands each finished group to the output folder.
///
/// A frame is lost if the cameras dropped it, or if it had an error. It then shows the frame before it, or else the one
/// after it, so that nobody blinks.
class TakeRecorder {
 public:
  /// `numbers` are those of all frames of the capture, or none if they are not known. They must outlive this.
  TakeRecorder(OutputFolder& folder, TakeTracker tracker, float fps, std::span<const std::int64_t> numbers);

  /// Takes the results in rising order, except that an error may come early.
  void add(Record record, const FrameResult& result);

  /// Ends the group that is being made. If that is before its time, a resumed run is to make it again.
  void end_group(bool is_interrupted = false);

 private:
  struct Frame {
    Record record;
    std::shared_ptr<const Painter> painter;
  };

  /// Returns the frame after the lost ones that follow `number`, or the next frame if those are too many to fill.
  std::int64_t end_of_lost_after(std::int64_t number) const;

  void code_waiting_frames();
  void prepare_first_keyframe();
  void code(Frame frame);
  void repeat_until(std::int64_t number);
  void end_segment();

  OutputFolder& folder_;
  TakeTracker tracker_;
  float fps_;
  std::span<const std::int64_t> numbers_;
  std::int64_t most_lost_frames_;
  std::set<std::int64_t> failed_;
  std::optional<std::int64_t> coded_end_;  ///< The frame after the last that was coded, in any group.

  // The group that is being made.
  std::optional<std::int64_t> last_number_;
  std::vector<Frame> waiting_;  ///< Its first frames wait here until one of them has a photo.
  std::optional<SegmentCoder> coder_;
  std::vector<CodedSegment> segments_;
  std::vector<Record> records_;
};

}  // namespace vrecon
