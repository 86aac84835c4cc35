#include "sensor/room_learner.hpp"

#include <algorithm>

namespace vrecon {

FrameSet RoomLearner::find_subjects(const FrameSet& frame, const Rig& rig) {
  // Learning takes as long as a frame does, so it is done ever more rarely. The last time is half a minute in.
  constexpr std::array<std::int64_t, 6> kLearningFrames = {0, 4, 16, 64, 256, 1024};
  if (std::ranges::count(kLearningFrames, frames_seen_++) > 0 || !segmenter_) {
    frames_.push_back(without_photos(frame));
    segmenter_.emplace(rig, frames_, options_);
  }
  segmenter_->set_poses(rig);
  if (has_seen_people_) segmenter_->expect_people();
  FoundSubjects found = segmenter_->find_subjects(frame);
  has_seen_people_ = has_seen_people_ || found.has_performer;
  return std::move(found.frame);
}

void RoomLearner::forget_after_move_of(int camera) {
  if (!options_.empty_room.empty()) options_.empty_room[camera] = {};
  frames_.clear();
  frames_seen_ = 0;
}

}  // namespace vrecon
