#include <future>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/geometry/simplify.hpp>

#include "core/digest.hpp"
#include "fusion/still_volume.hpp"
#include "io/mesh/playback.hpp"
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

int take_texture_px(const ReconstructorOptions& options) { return options.texture_px.value_or(kTakeTexturePx); }

/// Returns the sound that the user gave, or else that of a recording.
std::optional<Soundtrack> find_sound(const FrameSource& source, const OutputOptions& output) {
  constexpr double kMostOffsetMs = 1e8;
  if (!(std::abs(output.audio_offset_ms) < kMostOffsetMs))
    throw Error("the sound's offset is {:g} ms; expected less than a day", output.audio_offset_ms)
        .about("audio_offset_ms");
  const double offset_s = output.audio_offset_ms / 1000;
  if (output.audio) return Soundtrack{*output.audio, offset_s};
  const auto* recordings = dynamic_cast<const RecordingSet*>(&source);
  const std::optional<RecordingSet::Sound> own = recordings != nullptr ? recordings->sound() : std::nullopt;
  if (own) return Soundtrack{own->file, offset_s + double(own->first_frame) / source.rig().fps};
  if (offset_s != 0) throw Error("the sound has an offset, but there is no sound").about("audio");
  return std::nullopt;
}

/// Writes the meshes of a capture into a folder. Reading, computing and writing each have a thread of their own.
class Run {
 public:
  Run(FrameSource& source, const Path& out, const ReconstructorOptions& options, const OutputOptions& output,
      const std::optional<Soundtrack>& sound)
      : frame_count_(source.size()),
        folder_(out, source.rig(), options, output, [&source](std::int64_t number) { return source.stamp(number); }),
        server_(output.server),
        paced_(source),
        plan_(server_ != nullptr ? paced_ : source, folder_, window_reach(options)),
        meshes_(plan_, side_by_side(for_frames(options, output), source)) {
    folder_.open(meshes_.survey(), since_start_.seconds(), frame_count_);
    if (server_ != nullptr) server_->set_view(meshes_.survey().up, toward_first_camera(source.rig()));
    if (output.format == MeshFormat::kTake) {
      folder_.set_take(
          {.texture_px = take_texture_px(options), .sound = sound, .capture_frames = std::ssize(source.all_numbers())});
      take_.emplace(folder_, options.faces.value_or(kTakeFaces), take_texture_px(options), source.rig().fps);
    } else if (sound) {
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

}  // namespace

FuseSummary fuse(FrameSource& source, const Path& out, const ReconstructorOptions& options, const Progress& progress,
                 const OutputOptions& output) {
  const std::optional<Soundtrack> sound = find_sound(source, output);
  if (output.format == MeshFormat::kTake) {
    validate(options);
    if (output.server != nullptr || dynamic_cast<const LiveCapture*>(&source) != nullptr)
      throw Error(
          "a take is too slow to make live, and most of its frames would be empty; expected a recording, not watched")
          .about("format");
    if (options.faces > kMostCodedFaces)
      throw Error("a take has {} faces; expected at most {}", options.faces.value_or(0), kMostCodedFaces);
    check_take_can_be_written(take_texture_px(options), sound);
  } else if (output.audio) {
    throw Error("only a take has sound; expected the format take").about("format");
  }
  return Run(source, out, options, output, sound).complete(progress);
}

FuseSummary fuse(const StillSequence& sequence, const Path& out, const ReconstructorOptions& options,
                 const Progress& progress, const OutputOptions& output) {
  validate(options);
  if (options.surface != SurfaceMethod::kTsdf)
    throw Error("this is a still scene from a moving camera, not people before a rig; expected the surface tsdf")
        .about("surface");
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

  OutputFolder folder(out, rig, options, output, [](std::int64_t) { return 0; });
  folder.open({.up = up_direction(rig), .frames = {{result.number, input.value()}}}, 0, 1);
  std::vector<std::string> warnings = sequence.warnings;
  std::ranges::copy(damaged.describe_as_errors(), std::back_inserter(warnings));
  folder.add_preview(result.mesh);
  folder.add(Record::of(result), result);
  FuseSummary summary = folder.finish({}, warnings);
  summary.frames = std::ssize(sequence.shots);
  return summary;
}

FuseSummary fuse(const FuseJob& job, const Path& out, const Progress& progress) {
  const ReconstructorOptions& options = job.reconstruction;
  if (job.capture.size() == 1 && is_still_sequence(job.capture[0])) {
    if (!job.background.empty() || options.stage.bounds_m)
      throw Error("a still scene is fused whole; expected no background or bounds");
    if (!job.reading.clocks.offsets_ms.empty())
      throw Error("a still scene has one camera; expected no time offset").about("time_offset_ms");
    if (job.reading.rig) throw Error("a still scene takes its lens from a file; expected the name of one as the rig");
    const StillSequence sequence = open_still_sequence(job.capture[0], {job.reading.rig_file, job.reading.frames});
    return fuse(sequence, out, options, progress, job.output);
  }
  OpenOptions reading = job.reading;
  if (!reading.index_folder) reading.index_folder = out / ".vrecon-index";
  const std::unique_ptr<FrameSource> source = open_capture(job.capture, reading);
  const ReconstructorOptions with_room = with_background(options, job.background, source->rig());
  reduce_photos_for(*source, for_frames(options, job.output));
  return fuse(*source, out, with_room, progress, job.output);
}

}  // namespace vrecon
