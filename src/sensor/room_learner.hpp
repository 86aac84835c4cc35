#pragma once

#include "segmentation/subject_segmenter.hpp"

namespace vrecon {

/// Finds the subjects in frames as they come, and learns the room from them meanwhile.
class RoomLearner {
 public:
  explicit RoomLearner(SubjectOptions options) : options_(std::move(options)) {}

  /// Returns the frame's depth with masks.
  FrameSet find_subjects(const FrameSet& frame, const Rig& rig);

  /// Starts over, since what this camera knew of the room no longer holds.
  void forget_after_move_of(int camera);

 private:
  SubjectOptions options_;
  std::optional<SubjectSegmenter> segmenter_;
  std::vector<FrameSet> frames_;
  std::int64_t frames_seen_ = 0;
  bool has_seen_people_ = false;
};

}  // namespace vrecon
