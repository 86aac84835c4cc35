#include <future>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/fusion/still_volume.hpp>
#include <vrecon/surface/simplify.hpp>

#include "run/backlog.hpp"

namespace vrecon {
namespace {

ReconstructorOptions side_by_side(ReconstructorOptions options, const FrameSource& source) {
  const std::int64_t most = std::min<std::int64_t>(4, source.size().value_or(2) / 2);
  if (!options.frames_at_once) options.frames_at_once = int(std::clamp<std::int64_t>(most, 1, thread_count()));
  return options;
}

/// Reads, computes and writes, each on a thread of its own.
class Run {
 public:
  Run(FrameSource& source, const Path& out, const ReconstructorOptions& options, const OutputOptions& output)
      : source_(source),
        reconstructor_(source.rig(), side_by_side(options, source)),
        folder_(out, source.rig(), options, output),
        backlog_(source, folder_, survey(window_reach(options)), window_reach(options)) {
    source.pass_over([this](std::int64_t number) { return backlog_.keep_unread(number); });
  }
  ~Run() {
    if (reading_.valid()) reading_.wait();
    source_.pass_over({});
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  FuseSummary complete(const Progress& progress) {
    try {
      reconstruct_all(progress);
    } catch (const Error& error) {
      abandon(error.what(), true);
      throw;
    } catch (...) {
      abandon("it was interrupted", false);
      throw;
    }
    return finish();
  }

 private:
  struct Read {
    std::optional<FrameSet> frame;
    std::uint64_t stamp = 0;
    double seconds = 0;
  };

  Records survey(WindowReach reach) {
    source_.add_context(reach.back, reach.ahead);
    const Stopwatch clock;
    const Survey found = reconstructor_.survey(source_);
    return folder_.open(found, clock.seconds());
  }

  void read_ahead() {
    reading_ = std::async(std::launch::async, [this] {
      const Stopwatch clock;
      Read read{source_.next()};
      if (read.frame && !read.frame->context) {
        read.frame->context = backlog_.keep(read.frame->number);
        read.stamp = backlog_.stamp(read.frame->number);
      }
      read.seconds = clock.seconds();
      return read;
    });
  }

  void reconstruct_all(const Progress& progress) {
    read_ahead();
    for (bool more = true; more;) {
      try {
        Read read = std::exchange(reading_, {}).get();
        more = read.frame.has_value();
        if (more) read_ahead();
        if (read.frame && !read.frame->context) waiting_[read.frame->number] = {{}, read.stamp, read.seconds};
        deliver(read.frame ? reconstructor_.push(*std::move(read.frame)) : reconstructor_.flush());
      } catch (const FrameError& error) {
        if (more && !reading_.valid()) read_ahead();
        deliver({{.number = error.frame(), .error = error.what()}});
      }
      if (progress) progress(made_ + backlog_.kept_count(), source_.size().value_or(0));
    }
    await_writing();
  }

  /// Saves what can be saved of a run that ends early.
  void abandon(std::string reason, bool flush) {
    if (reading_.valid()) reading_.wait();
    waiting_.clear();  // These frames lack a neighbour, so they get no stamp.
    const auto attempt = [&](const auto& step) {
      try {
        step();
      } catch (const Error& further) {
        if (reason != further.what()) reason += fmt::format("; then {}", further.what());
      }
    };
    if (flush) attempt([&] { deliver(reconstructor_.flush()); });
    attempt([&] { await_writing(); });
    if (folder_.is_touched()) attempt([&] { finish(reason); });
  }

  FuseSummary finish(const std::optional<std::string>& stopped_by = {}) {
    if (unshown_) folder_.add_preview(unshown_->mesh);
    return folder_.finish(backlog_.kept(), source_.warnings(), stopped_by);
  }

  void await_writing() {
    if (writing_.valid()) writing_.get();
  }

  void deliver(std::vector<FrameResult> results) {
    for (FrameResult& given : results) {
      const auto result = std::make_shared<const FrameResult>(std::move(given));
      Record record = Record::of(*result);
      if (const auto read = waiting_.extract(record.number); read && !record.error) {
        record.stamp = read.mapped().stamp;
        record.reading = read.mapped().seconds;
      }
      const bool past_middle = 2 * (++made_ + backlog_.kept_count()) > source_.size().value_or(0);
      const bool show = !shown_ && past_middle && record.faces > 0;
      shown_ = shown_ || show;
      if (record.faces > 0) unshown_ = shown_ ? nullptr : result;
      await_writing();
      writing_ = std::async(std::launch::async, [this, record, result, show] {
        set_thread_count(1);
        if (show) folder_.add_preview(result->mesh);
        folder_.add(record, *result);
      });
    }
  }

  FrameSource& source_;
  Reconstructor reconstructor_;
  OutputFolder folder_;
  Backlog backlog_;
  std::map<std::int64_t, Read> waiting_;  ///< In the window.
  std::int64_t made_ = 0;
  bool shown_ = false;                          ///< The preview is of the first mesh past the middle,
  std::shared_ptr<const FrameResult> unshown_;  ///< or else of the last before it.
  std::future<Read> reading_;
  std::future<void> writing_;
};

}  // namespace

FuseSummary fuse(FrameSource& source, const Path& out, const ReconstructorOptions& options, const Progress& progress,
                 const OutputOptions& output) {
  return Run(source, out, options, output).complete(progress);
}

FuseSummary fuse(const StillSequence& sequence, const Path& out, const ReconstructorOptions& options,
                 const Progress& progress, const OutputOptions& output) {
  validate(options);
  if (options.surface != SurfaceMethod::kTsdf)
    throw Error("this is a still scene from a moving camera, not people before a rig; expected --surface tsdf");
  if (options.texture_px) throw Error("a still scene gets vertex colours; expected no --texture");
  Rig rig{{sequence.camera}};
  rig.cameras[0].world_from_depth = sequence.shots.at(0).world_from_depth;
  OutputFolder folder(out, rig, options, output);
  std::vector<std::string> warnings = sequence.warnings;
  StillVolume volume(options.voxel_m);
  Digest input;
  Stopwatch clock;
  for (std::int64_t done = 0; const StillSequence::Shot& shot : sequence.shots) {
    Camera camera = sequence.camera;
    camera.world_from_depth = shot.world_from_depth;
    try {
      const View view = sequence.read(shot);
      input.add(view.depth.pixels).add(std::array{shot.world_from_depth});
      volume.add(view, camera);
    } catch (const FrameError& error) {
      warnings.push_back(fmt::format("frame {} is left out: {}", shot.number, error.what()));
    }
    if (progress) progress(++done, std::ssize(sequence.shots));
  }
  FrameResult result{.number = sequence.shots[0].number, .times = {{"fuse_tsdf", clock.lap()}}};
  result.mesh = volume.extract();
  result.times.push_back({"marching_cubes", clock.lap()});
  if (result.mesh.faces.empty())
    throw Error("the depth images form no surface within {:g} m of the camera", StillVolume::kFarthestM);
  if (options.faces) result.mesh = simplify(result.mesh, *options.faces).mesh;

  folder.open({.up = up_direction(rig), .frames = {{result.number, input.value()}}}, 0);
  folder.add_preview(result.mesh);
  folder.add(Record::of(result), result);
  FuseSummary summary = folder.finish({}, warnings);
  summary.frames = std::ssize(sequence.shots);
  return summary;
}

FuseSummary fuse(const FuseJob& job, const Path& out, const Progress& progress) {
  ReconstructorOptions options = job.reconstruction;
  if (job.capture.size() == 1 && is_still_sequence(job.capture[0])) {
    if (!job.background.empty() || options.stage.bounds_m)
      throw Error("a still scene is fused whole; expected no --background or --bounds");
    if (job.reading.rig) throw Error("a still scene takes its lens from a file; expected the name of one as the rig");
    const StillSequence sequence = open_still_sequence(job.capture[0], {job.reading.rig_file, job.reading.frames});
    return fuse(sequence, out, options, progress, job.output);
  }
  const std::unique_ptr<FrameSource> source = open_capture(job.capture, job.reading);
  if (!job.background.empty()) options.stage.empty_room = read_empty_room(job.background, source->rig());
  return fuse(*source, out, options, progress, job.output);
}

}  // namespace vrecon
