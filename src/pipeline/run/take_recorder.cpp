#include "pipeline/run/take_recorder.hpp"

namespace vrecon {

TakeRecorder::TakeRecorder(OutputFolder& folder, int faces, int texture_px, float fps)
    : folder_(folder), faces_(faces), texture_px_(texture_px), fps_(fps), tracker_(faces, texture_px) {}

void TakeRecorder::add(Record record, const FrameResult& result) {
  if (!result.painter) return folder_.add(std::move(record), {});
  if (!records_.empty() && record.number != records_.back().number + 1) end_group();
  if (result.mesh.colors.empty()) record.warnings.emplace_back("the texture is grey: no camera has a colour image");
  try {
    track(record, *result.painter);
  } catch (const FrameError& error) {
    end_group();
    return folder_.add({.number = record.number, .error = error.what()}, {});
  }
  records_.push_back(std::move(record));
  if (records_.back().number % kGroupFrames == kGroupFrames - 1) end_group();
}

void TakeRecorder::track(Record& record, const Painter& frame) {
  Stopwatch clock;
  const bool is_keyframe = tracker_.add(frame);
  record.stages.emplace_back("track_take", clock.lap());
  if (is_keyframe) end_segment();
  SegmentCoder& coder = coder_ ? *coder_ : coder_.emplace(record.number, tracker_.mesh(), tracker_.texture(), fps_);
  coder.add(tracker_.mesh(), tracker_.texture());
  record.writing = clock.lap();
  record.vertices = std::ssize(tracker_.mesh().vertices);
  record.faces = std::ssize(tracker_.mesh().faces);
  record.textured = true;
}

void TakeRecorder::end_segment() {
  if (coder_) segments_.push_back(coder_->finish());
  coder_.reset();
}

void TakeRecorder::end_group(bool is_interrupted) {
  std::vector<Record> records = std::exchange(records_, {});
  tracker_ = {faces_, texture_px_};
  if (records.empty()) return;
  end_segment();
  if (is_interrupted) records.back().stamp.reset();
  folder_.add_group(std::move(records), encode_segments(std::exchange(segments_, {})));
}

}  // namespace vrecon
