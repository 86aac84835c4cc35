#include "pipeline/loop/mesh_producer.hpp"

namespace vrecon {

MeshProducer::MeshProducer(FrameSource& source, const ReconstructorOptions& options, const FrameNeeds& needs,
                           const FeedOptions& feeding, SelectedFrames::IsWanted is_wanted)
    : source_(source),
      feeding_(feeding),
      pipeline_(source.rig(), options, needs),
      reading_policy_(options.frames_at_once == 1 ? std::launch::deferred : std::launch::async),
      survey_(pipeline_.survey(source)),
      source_warnings_(source.warnings()),
      paced_(source),
      selected_(feeding.real_time ? paced_ : source, window_reach(options), needs.every_frame, std::move(is_wanted)) {}

std::vector<Warning> MeshProducer::warnings() const {
  std::vector<Warning> all = survey_.warnings;
  all.insert(all.end(), source_warnings_.begin(), source_warnings_.end());
  return all;
}

std::optional<MeshFrame> MeshProducer::next() {
  while (ready_.empty() && !at_end_) {
    try {
      advance();
    } catch (const FrameError& error) {
      ready_.push_back({{.number = error.frame(), .error = error.what()}});
    } catch (const Error&) {
      failure_ = std::current_exception();
      if (!std::exchange(at_end_, true)) flush();
    }
  }
  if (ready_.empty() && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (ready_.empty()) return std::nullopt;
  MeshFrame frame = std::move(ready_.front());
  ready_.pop_front();
  const auto read = times_.extract(frame.number);
  const ReadingTimes times = read ? read.mapped() : ReadingTimes();
  frame.arrival = times.arrival;
  frame.reading_seconds = times.seconds;
  frame.lacks_neighbours = is_failing() || feeding_.real_time;
  return frame;
}

void MeshProducer::read_ahead() {
  // A thread of its own gets only some of the cores, since idle threads spin for a while after each parallel loop.
  const int threads = reading_policy_ == std::launch::async ? (thread_count() + 1) / 2 : thread_count();
  reading_ = std::async(reading_policy_, [this, threads] {
    set_thread_count(threads);
    const Stopwatch clock;
    Reading reading{selected_.next()};
    if (feeding_.real_time) reading.times.arrival = paced_.arrival();
    reading.times.seconds = clock.seconds();
    return reading;
  });
}

void MeshProducer::advance() {
  if (!reading_.valid()) read_ahead();
  auto [frame, times] = std::exchange(reading_, {}).get();
  if (!frame) {
    at_end_ = !(feeding_.real_time && feeding_.repeat && paced_.rewind());
    return flush();
  }
  read_ahead();
  if (!frame->context) times_[frame->number] = times;
  std::ranges::move(pipeline_.push(*std::move(frame)), std::back_inserter(ready_));
}

void MeshProducer::stop_reading() {
  reading_ = {};
  source_warnings_ = source_.warnings();
}

void MeshProducer::flush() {
  stop_reading();
  std::ranges::move(pipeline_.flush(), std::back_inserter(ready_));
}

}  // namespace vrecon
