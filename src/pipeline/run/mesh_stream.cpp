#include <deque>
#include <future>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/mesh_stream.hpp>

#include "pipeline/run/photo_reduction.hpp"

namespace vrecon {

class MeshStream::Pipeline {
 public:
  Pipeline(FrameSource& source, const ReconstructorOptions& options, std::unique_ptr<FrameSource> owned = {})
      : owned_(std::move(owned)),
        source_(source),
        reconstructor_(source.rig(), options),
        reading_policy_(options.frames_at_once == 1 ? std::launch::deferred : std::launch::async) {
    const WindowReach reach = window_reach(options);
    source.add_context(reach.back, reach.ahead);
    survey_ = reconstructor_.survey(source);
    source_warnings_ = source.warnings();
  }

  const Rig& rig() const { return source_.rig(); }
  const Survey& survey() const { return survey_; }
  bool is_failing() const { return failure_ != nullptr; }

  std::vector<std::string> warnings() const {
    std::vector<std::string> lines = survey_.warnings;
    lines.insert(lines.end(), source_warnings_.begin(), source_warnings_.end());
    return lines;
  }

  std::optional<FrameResult> next() {
    while (ready_.empty() && !at_end_) {
      try {
        advance();
      } catch (const FrameError& error) {
        ready_.push_back({.number = error.frame(), .error = error.what()});
      } catch (const Error&) {
        failure_ = std::current_exception();
        finish();
      }
    }
    if (ready_.empty() && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (ready_.empty()) return std::nullopt;
    FrameResult result = std::move(ready_.front());
    ready_.pop_front();
    return result;
  }

 private:
  void read_ahead() {
    // A thread of its own gets only some of the cores, since idle threads spin for a while after each parallel loop.
    const int threads = reading_policy_ == std::launch::async ? (thread_count() + 1) / 2 : thread_count();
    reading_ = std::async(reading_policy_, [this, threads] {
      set_thread_count(threads);
      return source_.next();
    });
  }

  void advance() {
    if (!reading_.valid()) read_ahead();
    std::optional<FrameSet> frame = std::exchange(reading_, {}).get();
    if (!frame) return finish();
    read_ahead();
    add(reconstructor_.push(*std::move(frame)));
  }

  void finish() {
    if (std::exchange(at_end_, true)) return;
    reading_ = {};  // This waits for a frame that is being read.
    source_warnings_ = source_.warnings();
    add(reconstructor_.flush());
  }

  void add(std::vector<FrameResult> results) { std::ranges::move(results, std::back_inserter(ready_)); }

  std::unique_ptr<FrameSource> owned_;
  FrameSource& source_;
  Reconstructor reconstructor_;
  std::launch reading_policy_;
  Survey survey_;
  std::vector<std::string> source_warnings_;  ///< A copy, since the source may be busy reading.
  std::deque<FrameResult> ready_;
  bool at_end_ = false;
  std::exception_ptr failure_;
  std::future<std::optional<FrameSet>> reading_;  ///< It comes last, so that it ends before the source does.
};

MeshStream::MeshStream(const std::vector<Path>& capture, const ReconstructorOptions& options,
                       const OpenOptions& reading, const std::vector<Path>& background) {
  std::unique_ptr<FrameSource> source = open_capture(capture, reading);
  FrameSource& frames = *source;
  const ReconstructorOptions with_room = with_background(options, background, frames.rig());
  reduce_photos_for(frames, options);
  pipeline_ = std::make_unique<Pipeline>(frames, with_room, std::move(source));
}

MeshStream::MeshStream(FrameSource& source, const ReconstructorOptions& options)
    : pipeline_(std::make_unique<Pipeline>(source, options)) {}

MeshStream::~MeshStream() = default;

const Rig& MeshStream::rig() const { return pipeline_->rig(); }
const Survey& MeshStream::survey() const { return pipeline_->survey(); }
std::vector<std::string> MeshStream::warnings() const { return pipeline_->warnings(); }
std::optional<FrameResult> MeshStream::next() { return pipeline_->next(); }
bool MeshStream::is_failing() const { return pipeline_->is_failing(); }

ReconstructorOptions with_background(ReconstructorOptions options, std::span<const Path> background, const Rig& rig) {
  if (!background.empty()) options.subjects.empty_room = read_empty_room(background, rig);
  return options;
}

}  // namespace vrecon
