#include <future>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/geometry/simplify.hpp>

#include "core/digest.hpp"
#include "fusion/still_volume.hpp"
#include "io/page/playback.hpp"
#include "io/recordings/live_capture.hpp"
#include "io/recordings/recording_set.hpp"
#include "pipeline/run/paced_source.hpp"
#include "pipeline/run/photo_reduction.hpp"
#include "pipeline/run/resume_plan.hpp"
#include "pipeline/run/take_recorder.hpp"

namespace vrecon {
namespace {

ReconstructorOptions side_by_side(ReconstructorOptions options, const FrameSource& source) {
  const std::int64_t most = std::min<std::int64_t>(4, source.size().value_or(2) / 2);
  if (!options.frames_at_once) options.frames_at_once = int(std::clamp<std::int64_t>(most, 1, thread_count()));
  return options;
}

/// Frames that are watched are made one at a time, for the least delay. A take is simplified and textured as it is
/// tracked, so its frames are made whole.
ReconstructorOptions for_frames(ReconstructorOptions options, const OutputOptions& output) {
  if (output.server != nullptr && !options.frames_at_once) options.frames_at_once = 1;
  if (output.format != MeshFormat::kTake) return options;
  options.faces = options.texture_px = std::nullopt;
  options.keep_painter = true;
  return options;
}

std::optional<SoundSource> recorded_sound(const FrameSource& source) {
  const auto* recordings = dynamic_cast<const RecordingSet*>(&source);
  const std::optional<RecordingSet::Sound> sound = recordings != nullptr ? recordings->sound() : std::nullopt;
  return sound ? std::optional(SoundSource{sound->file, SoundClock::kAsStored, sound->start_s}) : std::nullopt;
}

/// Throws for what can be told from the options alone, before the survey.
void check_options(const FrameSource& source, const ReconstructorOptions& options, const OutputOptions& output) {
  constexpr double kMostOffsetMs = 1e8;
  const double offset_ms = output.audio_offset_ms.value_or(0);
  if (!(std::abs(offset_ms) < kMostOffsetMs))
    throw Error("the sound's offset is {:g} ms; expected less than a day", offset_ms).about("audio_offset_ms");
  if (output.format != MeshFormat::kTake) {
    if (output.audio || offset_ms != 0) throw Error("only a take has sound; expected the format take").about("format");
    return;
  }
  validate(options);
  if (output.server != nullptr || dynamic_cast<const LiveCapture*>(&source) != nullptr)
    throw Error(
        "a take is too slow to make live, and most of its frames would be empty; expected a recording, not watched")
        .about("format");
  if (options.faces > kMostCodedFaces)
    throw Error("a take has {} faces; expected at most {}", options.faces.value_or(0), kMostCodedFaces);
  if (options.texture_px) check_video_texture_side(*options.texture_px);
  check_ffmpeg();
}

/// Writes the meshes of a capture into a folder. Reading, computing and writing each have a thread of their own.
class Run {
 public:
  Run(FrameSource& source, const Path& out, const FuseJob& job)
      : frame_count_(source.size()),
        stored_(dynamic_cast<StoredCapture*>(&source)),
        folder_(out, source.rig(), stored_ != nullptr ? stored_->rate().fps : source.rig().fps, job,
                [&source](std::int64_t number) { return source.stamp(number); }),
        server_(job.output.server),
        paced_(source),
        plan_(server_ != nullptr ? paced_ : source, folder_, window_reach(job.reconstruction), job.output),
        meshes_(plan_, side_by_side(for_frames(job.reconstruction, job.output), source)) {
    folder_.open(meshes_.survey(), since_start_.seconds(), frame_count_);
    if (server_ != nullptr) server_->set_view(meshes_.survey().up, toward_first_camera(source.rig()));
    if (job.output.format == MeshFormat::kTake) {
      open_take(source, job.reconstruction.faces);
    } else if (const std::optional<SoundSource> sound = recorded_sound(source)) {
      notes_.push_back(sound->file.string() + " has sound, which only the format take keeps");
    }
  }

  FuseSummary complete(const Progress& progress) {
    const auto report_progress = [&] {
      if (progress) progress(done_count(), frame_count_.value_or(0));
    };
    try {
      while (std::optional<FrameResult> result = meshes_.next()) {
        if (server_ != nullptr) server_->show(*result, paced_.take_arrival(result->number));
        start_writing(*std::move(result));
        report_progress();
      }
      await_writing();
      if (take_) take_->end_group();
      if (plan_.kept_count() > 0) report_progress();
    } catch (const Error& error) {
      abandon(error.what());
      throw;
    } catch (...) {
      abandon("it was interrupted");
      throw;
    }
    return finish();
  }

 private:
  void open_take(const FrameSource& source, std::optional<int> faces) {
    constexpr double kNoticeableUnevennessS = 0.08;
    const std::span<const std::int64_t> all = source.all_numbers();
    folder_.open_take(stored_ != nullptr ? stored_->numbers() : all, all, recorded_sound(source));
    const FaceBudget budget = faces ? FaceBudget{*faces} : FaceBudget{.faces = kTakeFaces, .grows_with_area = true};
    take_.emplace(folder_, TakeTracker(budget, folder_.take_texture_px()), source.rig().fps, all);
    if (stored_ == nullptr) return;
    stored_->leave_out_damaged_views();
    if (const double off_s = stored_->rate().unevenness_s; off_s > kNoticeableUnevennessS)
      notes_.push_back(
          fmt::format("the cameras' rate was uneven, so the take's frames are up to {:.2f} s from their true times, "
                      "and from any sound",
                      off_s));
  }

  std::int64_t done_count() const { return made_count_ + plan_.kept_count(); }

  /// Saves what can be saved of a run that ends early.
  void abandon(std::string reason) {
    const auto attempt = [&](const auto& step) {
      try {
        step();
      } catch (const Error& further) {
        if (reason != further.what()) reason += fmt::format("; then {}", further.what());
      }
    };
    attempt([&] { await_writing(); });
    if (take_) attempt([&] { take_->end_group(/*is_interrupted=*/true); });
    if (folder_.is_touched()) attempt([&] { finish(reason); });
  }

  FuseSummary finish(const std::optional<std::string>& stopped_by = {}) {
    if (last_mesh_) folder_.add_preview(last_mesh_->mesh);
    std::vector<std::string> notes = meshes_.warnings();
    notes.insert(notes.end(), notes_.begin(), notes_.end());
    return folder_.finish(plan_.kept(), notes, stopped_by);
  }

  void await_writing() {
    if (writing_.valid()) writing_.get();
  }

  void start_writing(FrameResult given) {
    const auto result = std::make_shared<const FrameResult>(std::move(given));
    Record record = Record::of(*result);
    const ResumePlan::Reading reading = plan_.take_reading(record.number);
    if (reading.is_kept) return;
    record.reading = reading.seconds;
    // Without a stamp, a resumed run makes the frame again. One that was watched may have lacked its neighbours.
    if (!record.error && !meshes_.is_failing() && server_ == nullptr) record.stamp = reading.stamp;

    // The preview shows the first mesh past the middle of the take, or else the last one before it.
    ++made_count_;
    const bool is_preview = !has_preview_ && record.faces > 0 && 2 * done_count() > frame_count_.value_or(0);
    has_preview_ = has_preview_ || is_preview;
    if (record.faces > 0) last_mesh_ = has_preview_ ? nullptr : result;

    await_writing();
    writing_ = std::async(std::launch::async, [this, record, result, is_preview, threads = thread_count()] {
      // Tracking is most of a take's work, while writing files is little.
      set_thread_count(take_ ? threads : 1);
      if (is_preview) folder_.add_preview(result->mesh);
      if (take_) return take_->add(record, *result);
      folder_.add(record, *result);
    });
  }

  Stopwatch since_start_;
  std::optional<std::int64_t> frame_count_;
  StoredCapture* stored_;  ///< The source, if it is one.
  OutputFolder folder_;
  MeshServer* server_;
  PacedSource paced_;
  ResumePlan plan_;
  MeshStream meshes_;
  std::optional<TakeRecorder> take_;
  std::vector<std::string> notes_;
  std::int64_t made_count_ = 0;
  bool has_preview_ = false;
  std::shared_ptr<const FrameResult> last_mesh_;  ///< It is kept until there is a preview.
  std::future<void> writing_;
};

FuseSummary fuse_people(FrameSource& source, const Path& out, const FuseJob& job, const Progress& progress) {
  check_options(source, job.reconstruction, job.output);
  return Run(source, out, job).complete(progress);
}

FuseSummary fuse_still(const StillSequence& sequence, const Path& out, FuseJob job, const Progress& progress) {
  job.reconstruction.surface = SurfaceMethod::kTsdf;
  const ReconstructorOptions& options = job.reconstruction;
  const OutputOptions& output = job.output;
  validate(options);
  if (options.texture_px) throw Error("a still scene gets vertex colours; expected no texture").about("texture_px");
  if (output.format == MeshFormat::kTake || output.audio || output.server != nullptr)
    throw Error("a still scene is one mesh; expected no take, sound or server");
  Rig rig{{sequence.camera}};
  rig.cameras[0].world_from_depth = sequence.shots.at(0).world_from_depth;
  Occurrences damaged;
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
      damaged.add(shot.number, error.what());
    }
    if (progress) progress(++done, std::ssize(sequence.shots));
  }
  FrameResult result{.number = sequence.shots[0].number, .times = {{"fuse_tsdf", clock.lap()}}};
  result.mesh = volume.extract();
  result.times.push_back({"marching_cubes", clock.lap()});
  if (result.mesh.faces.empty())
    throw Error("the depth images form no surface within {:g} m of the camera", StillVolume::kFarthestM);
  if (options.faces) result.mesh = simplify(result.mesh, *options.faces).mesh;

  OutputFolder folder(out, rig, rig.fps, job, [](std::int64_t) { return 0; });
  folder.open({.up = up_direction(rig), .frames = {{result.number, input.value()}}}, 0, 1);
  std::vector<std::string> warnings = sequence.warnings;
  std::ranges::copy(damaged.describe_as_errors(), std::back_inserter(warnings));
  folder.add_preview(result.mesh);
  folder.add(Record::of(result), result);
  FuseSummary summary = folder.finish({}, warnings);
  summary.frames = std::ssize(sequence.shots);
  return summary;
}

}  // namespace

FuseSummary fuse(FrameSource& source, const Path& out, const ReconstructorOptions& options, const Progress& progress,
                 const OutputOptions& output) {
  return fuse_people(source, out, {.reconstruction = options, .output = output}, progress);
}

FuseSummary fuse(const StillSequence& sequence, const Path& out, const ReconstructorOptions& options,
                 const Progress& progress, const OutputOptions& output) {
  return fuse_still(sequence, out, {.reconstruction = options, .output = output}, progress);
}

FuseSummary fuse(const FuseJob& job, const Path& out, const Progress& progress) {
  const ReconstructorOptions& options = job.reconstruction;
  if (job.capture.size() == 1 && is_still_sequence(job.capture[0])) {
    if (!job.background.empty() || options.subjects.bounds_m)
      throw Error("a still scene is fused whole; expected no background or bounds");
    if (!job.reading.clocks.offsets_ms.empty())
      throw Error("a still scene has one camera; expected no time offset").about("time_offset_ms");
    if (job.reading.rig) throw Error("a still scene takes its lens from a file; expected the name of one as the rig");
    const StillSequence sequence = open_still_sequence(job.capture[0], {job.reading.rig_file, job.reading.frames});
    return fuse_still(sequence, out, job, progress);
  }
  OpenOptions reading = job.reading;
  if (!reading.index_folder) reading.index_folder = out / ".vrecon-index";
  const std::unique_ptr<FrameSource> source = open_capture(job.capture, reading);
  FuseJob with_room = job;
  with_room.reconstruction = with_background(options, job.background, source->rig());
  reduce_photos_for(*source, for_frames(options, job.output));
  return fuse_people(*source, out, with_room, progress);
}

}  // namespace vrecon
