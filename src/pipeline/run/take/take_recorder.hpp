#pragma once

#include <set>

#include "pipeline/run/sinks/run_sink.hpp"
#include "pipeline/run/take/take_groups.hpp"

namespace vrecon {

/// Tracks and codes a run's meshes as they come, and writes each finished group. Only then does it add the group's
/// frames to the journal, so it must be the last sink.
///
/// A frame is lost if the cameras dropped it, or if it had an error. It then shows the frame before it, or else the one
/// after it, so that nobody blinks.
class TakeRecorder : public RunSink {
 public:
  explicit TakeRecorder(const RunContext& context);

  void add(const MeshFrame& result, Record& record) override;

  /// Ends the group that is being made. If that is before its time, a resumed run is to make it again.
  void flush(bool is_interrupted) override;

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
