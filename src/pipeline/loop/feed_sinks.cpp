#include <atomic>
#include <mutex>

#include "pipeline/loop/mesh_producer.hpp"

namespace vrecon {
namespace {

/// Sets how many frames are made side by side, unless the options say. A user's field need not be thread-safe.
ReconstructorOptions side_by_side(ReconstructorOptions options, std::int64_t frame_count, bool is_real_time) {
  constexpr std::int64_t kMostAtOnce = 4;
  const std::int64_t most = is_real_time || options.field ? 1 : std::min(kMostAtOnce, frame_count / 2);
  if (!options.frames_at_once) options.frames_at_once = int(std::clamp<std::int64_t>(most, 1, thread_count()));
  return options;
}

/// Several sinks, each of which works on a thread of its own.
class SinkGroup {
 public:
  explicit SinkGroup(const std::vector<MeshSink*>& sinks) : sinks_(sinks), adding_(sinks.size()) {}

  FrameNeeds needs() const {
    FrameNeeds all{.mesh = false};
    for (const MeshSink* sink : sinks_) {
      const FrameNeeds own = sink->needs();
      all = {all.mesh || own.mesh, all.painter || own.painter, all.every_frame || own.every_frame};
    }
    return all;
  }

  /// Asks the sinks whether they have a frame, and returns whether any lacks it.
  bool lacks(std::int64_t number) {
    std::vector<bool> has(sinks_.size());
    for (std::size_t s = 0; s < has.size(); ++s) has[s] = sinks_[s]->has_frame(number);
    const bool is_lacking = std::ranges::find(has, false) != has.end();
    const std::scoped_lock alone(mutex_);
    if (is_lacking) answers_[number] = std::move(has);
    skipped_count_ += int(!is_lacking);
    return is_lacking;
  }

  std::int64_t skipped_count() const { return skipped_count_; }

  void add(MeshFrame given) {
    const auto frame = std::make_shared<const MeshFrame>(std::move(given));
    std::unique_lock alone(mutex_);
    const auto has = answers_.extract(frame->number);
    alone.unlock();
    for (std::size_t s = 0; s < sinks_.size(); ++s) {
      if (has && has.mapped()[s]) continue;
      await(s);
      adding_[s] = std::async(std::launch::async, [sink = sinks_[s], frame, threads = thread_count()] {
        set_thread_count(threads);
        sink->add(*frame);
      });
    }
  }

  /// Lets every sink finish, whatever the others do. Then it throws the first exception: `failure`, or a sink's.
  void finish(std::vector<Warning> warnings, std::exception_ptr failure) {
    RunEnd end{std::move(warnings)};
    const auto attempt = [&](const auto& step) {
      try {
        step();
      } catch (const Error& error) {
        end.stop(error.what());
        if (!failure) failure = std::current_exception();
      } catch (...) {
        end.stop("it was interrupted");
        if (!failure) failure = std::current_exception();
      }
    };
    if (failure) attempt([&] { std::rethrow_exception(failure); });
    for (std::size_t s = 0; s < sinks_.size(); ++s) attempt([&] { await(s); });
    for (MeshSink* sink : sinks_) attempt([&] { sink->finish(end); });
    if (failure) std::rethrow_exception(failure);
  }

 private:
  void await(std::size_t s) {
    if (adding_[s].valid()) adding_[s].get();
  }

  const std::vector<MeshSink*>& sinks_;
  std::vector<std::future<void>> adding_;
  std::atomic<std::int64_t> skipped_count_ = 0;
  std::mutex mutex_;  ///< Guards `answers_`.
  std::map<std::int64_t, std::vector<bool>> answers_;
};

}  // namespace

void feed_sinks(FrameSource& source, const std::vector<MeshSink*>& sinks, const ReconstructorOptions& options,
                const FeedOptions& feeding, const Progress& progress) {
  const Stopwatch clock;
  const FrameStore* store = source.store();
  const std::int64_t total = store != nullptr && !feeding.repeat ? std::ssize(store->index().numbers) : 0;
  SinkGroup group(sinks);
  MeshProducer meshes(source, side_by_side(options, total, feeding.real_time), group.needs(), feeding,
                      [&](std::int64_t number) { return group.lacks(number); });
  const RunStart run{source.rig(), options,           meshes.survey(),  clock.seconds(),
                     store,        feeding.real_time, meshes.warnings()};
  for (MeshSink* sink : sinks) sink->start(run);

  std::exception_ptr failure;
  try {
    std::int64_t made = 0;
    while (std::optional<MeshFrame> frame = meshes.next()) {
      group.add(*std::move(frame));
      if (progress) progress(++made + group.skipped_count(), total);
    }
    if (progress && group.skipped_count() > 0) progress(made + group.skipped_count(), total);
  } catch (...) {
    failure = std::current_exception();
  }
  meshes.stop_reading();
  group.finish(meshes.warnings(), failure);
}

}  // namespace vrecon
