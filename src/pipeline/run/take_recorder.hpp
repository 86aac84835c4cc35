#pragma once

#include "pipeline/run/output_folder.hpp"
#include "take/take_tracker.hpp"

namespace vrecon {

/// Tracks and codes a run's meshes as they come, and hands each finished group to the output folder.
class TakeRecorder {
 public:
  TakeRecorder(OutputFolder& folder, int faces, int texture_px, float fps);

  /// Takes the results that have a mesh in rising order, and the others at any time.
  void add(Record record, const FrameResult& result);

  /// Ends the group that is being made. If that is before its time, a resumed run is to make it again.
  void end_group(bool is_interrupted = false);

 private:
  void track(Record& record, const Painter& frame);
  void end_segment();

  OutputFolder& folder_;
  int faces_, texture_px_;
  float fps_;

  // These hold the group that is being made.
  TakeTracker tracker_;
  std::optional<SegmentCoder> coder_;
  std::vector<CodedSegment> segments_;
  std::vector<Record> records_;
};

}  // namespace vrecon
