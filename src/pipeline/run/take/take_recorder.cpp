#include <ranges>
#include <set>

#include "pipeline/run/sinks/run_sink.hpp"
#include "pipeline/run/take/take_groups.hpp"

namespace vrecon {
namespace {

/// A longer pause in a capture shows nobody, rather than a statue.
constexpr double kLongestRepeatS = 2;

bool share_group(std::int64_t a, std::int64_t b) { return a / kGroupFrames == b / kGroupFrames; }

/// Tracks and codes a run's meshes as they come, and writes each finished group. Only then does it add the group's
/// frames to the journal.
///
/// A frame is lost if the cameras dropped it, or if it had an error. It then shows the frame before it, or else the one
/// after it, so that nobody blinks.
class TakeRecorder : public RunSink {
 public:
  explicit TakeRecorder(const RunContext& context)
      : RunSink(context),
        tracker_({context.run.options.faces, folder_.identity().take_texture_px, context.options.take,
                  context.run.options.heads, context.run.options.baking}),
        fps_(context.run.rig.fps),
        numbers_(context.all_numbers()),
        most_lost_frames_(
            std::clamp<std::int64_t>(std::llround(kLongestRepeatS * fps_), 1, kMostSegmentFrames - kGroupFrames)) {}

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

std::int64_t TakeRecorder::end_of_lost_after(std::int64_t number) const {
  std::int64_t end = number;
  do {
    const auto captured = std::ranges::upper_bound(numbers_, end);
    end = captured != numbers_.end() ? *captured : end + 1;
  } while (failed_.contains(end) && share_group(end, number));  // The next group stands in for its own errors.
  return end - number - 1 <= most_lost_frames_ ? end : number + 1;
}

void TakeRecorder::add(const MeshFrame& result, Record& record) {
  const std::int64_t number = record.number;
  if (record.error) {
    failed_.insert(number);
    return folder_.append(std::move(record));
  }
  if (last_number_) {
    const std::int64_t last = *last_number_;
    // Of a source that cannot list its frames, it shows only now which ones were dropped.
    const bool follows_drop = numbers_.empty() && number - last - 1 <= most_lost_frames_;
    const bool continues = follows_drop || end_of_lost_after(last) == number;
    if (follows_drop) repeat_until(number);
    if (!continues || !result.painter || !share_group(number, last)) flush(/*is_interrupted=*/false);
  }
  if (!result.painter) return folder_.append(std::move(record));
  last_number_ = number;
  waiting_.push_back({std::move(record), result.painter});
  if (coder_ || result.painter->has_color()) code_waiting_frames();
}

void TakeRecorder::code_waiting_frames() {
  if (!coder_ && !waiting_.empty()) prepare_first_keyframe();
  for (Frame& frame : std::exchange(waiting_, {})) code(std::move(frame));
}

void TakeRecorder::prepare_first_keyframe() {
  // Only a group without any photo draws on the group before it, for its colour.
  const bool has_photo = waiting_.back().painter->has_color();
  if (has_photo || !tracker_.has_color() || coded_end_ != waiting_.front().record.number) tracker_.forget();
  if (!has_photo) return;
  // Any other that begins without one gets its colour by tracking backwards from its first.
  try {
    for (const Frame& frame : waiting_ | std::views::drop(1) | std::views::reverse) tracker_.add(*frame.painter);
  } catch (const FrameError&) {
    return;  // It is reported when that frame is coded.
  }
}

void TakeRecorder::code(Frame frame) {
  Record& record = frame.record;
  repeat_until(record.number);
  Stopwatch clock;
  bool is_keyframe = false;
  try {
    is_keyframe = tracker_.add(*frame.painter, /*as_keyframe=*/!coder_);
  } catch (const FrameError& error) {
    failed_.insert(record.number);
    return folder_.append({.number = record.number, .error = error.what()});
  }
  record.stages.emplace_back("track_take", clock.lap());

  std::int64_t first = record.number;
  if (!coder_) {
    const auto stood_in_for = std::ranges::find_if(failed_, [&](std::int64_t failed) {
      return share_group(failed, first) && failed >= coded_end_.value_or(0) && end_of_lost_after(failed) == first;
    });
    if (stood_in_for != failed_.end()) first = *stood_in_for;
  }
  if (is_keyframe) end_segment();
  SegmentCoder& coder = coder_ ? *coder_ : coder_.emplace(first, tracker_.mesh(), tracker_.texture(), fps_);
  coder.add(tracker_.mesh(), tracker_.texture());
  coded_end_ = first + 1;
  repeat_until(record.number + 1);

  record.writing += clock.lap();
  if (!record.mesh) {
    record.vertices = std::ssize(tracker_.mesh().vertices);
    record.faces = std::ssize(tracker_.mesh().faces);
    record.textured = true;
  }
  if (!tracker_.has_color())
    record.warnings.push_back({WarningCode::kNoTexture, "the texture is grey: no camera has a colour image"});
  records_.push_back(std::move(record));
}

void TakeRecorder::repeat_until(std::int64_t number) {
  for (; coder_ && coded_end_ && *coded_end_ < number; ++*coded_end_) coder_->repeat(tracker_.texture());
}

void TakeRecorder::end_segment() {
  if (coder_) segments_.push_back(coder_->finish());
  coder_.reset();
}

void TakeRecorder::flush(bool is_interrupted) {
  const std::optional<std::int64_t> last = std::exchange(last_number_, std::nullopt);
  if (!last) return;
  code_waiting_frames();
  repeat_until(end_of_lost_after(*last));
  end_segment();
  failed_.erase(failed_.begin(), failed_.upper_bound(*last));
  if (records_.empty()) return;
  if (is_interrupted) records_.back().input_digest.reset();
  const std::vector<CodedSegment> segments = std::exchange(segments_, {});
  const std::string file = GroupSpan{segments.front().first_frame, segments.back().end_frame() - 1}.file();
  std::vector<Record> records = std::exchange(records_, {});
  Record written{.number = records.front().number};
  folder_.write_files({{out_ / file, encode_segments(segments)}}, {out_ / file}, written);
  for (Record& record : records) {
    if (!record.mesh) record.mesh = file;
    record.files.insert(written.files.begin(), written.files.end());
    record.digests.insert(written.digests.begin(), written.digests.end());
    folder_.append(std::move(record));
  }
}

}  // namespace

std::unique_ptr<RunSink> make_take_recorder(const RunContext& context) {
  return std::make_unique<TakeRecorder>(context);
}

}  // namespace vrecon
