#include <future>
#include <set>
#include <vrecon/fuse.hpp>
#include <vrecon/fusion/still_volume.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/surface/render.hpp>

#include "run_report.hpp"

namespace vrecon {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReportFile = "report.json";
constexpr const char* kPreviewFile = "preview.png";

/// The frames that `out` has meshes of already. Throws if it holds a file that a run must not replace.
std::set<std::int64_t> earlier_meshes(const Path& out) {
  std::set<std::int64_t> numbers;
  if (!fs::exists(out)) return numbers;
  const auto refuse = [](const Path& file) {
    throw Error("{} was not written by vrecon and would be overwritten; choose another output folder", file.string());
  };
  for (const Path& file : list_files(out, {".ply"})) {
    const std::optional<std::int64_t> number = frame_number(file);
    if (!number || file.stem() != frame_name(*number)) continue;
    if (!is_own_ply(file)) refuse(file);
    numbers.insert(*number);
  }
  for (const char* name : {kReportFile, kPreviewFile}) {
    if (fs::exists(out / name) && !RunReport::is_own(out / kReportFile)) refuse(out / name);
  }
  return numbers;
}

void finish_folder(const Path& out, RunReport& report, const std::set<std::int64_t>& stale, const Mesh* shown,
                   const Rig& rig, const std::optional<std::string>& stopped_by = {}) {
  if (!stale.empty()) {
    report.add_warning(fmt::format("{} also holds an earlier run's meshes, for frame(s) {}", out.string(),
                                   describe_frames({stale.begin(), stale.end()})));
  }
  report.write(out / kReportFile, stopped_by);
  if (shown == nullptr) return;
  const Vec3 front = rig.cameras[0].world_from_depth.translation() - bounds(*shown).center();
  write_image(out / kPreviewFile, render_preview(*shown, up_direction(rig), front));
}

class Run {
 public:
  Run(FrameSource& source, Path out, const ReconstructorOptions& options)
      : source_(source),
        out_(std::move(out)),
        report_(source.rig(), options),
        stale_(earlier_meshes(out_)),
        reconstructor_(source.rig(), options) {
    const int reach = options.look_ahead ? options.window / 2 : options.window - 1;
    source.add_context(reach, options.look_ahead ? reach : 0);
  }

  void reconstruct_all(const Progress& progress) {
    const Stopwatch clock;
    const Survey survey = reconstructor_.survey(source_);
    report_.add(survey, clock.seconds());
    std::future<Read> reading = read_ahead();
    for (bool more = true; more;) {
      try {
        const Read read = std::exchange(reading, {}).get();
        report_.add_overlapped("read", read.seconds);
        more = read.frame.has_value();
        if (more) reading = read_ahead();
        if (read.frame && read.frame->context) --done_;
        deliver(read.frame ? reconstructor_.push(*read.frame) : reconstructor_.flush());
      } catch (const FrameError& error) {
        report_.add_error(error.frame(), error.what());
        if (more && !reading.valid()) reading = read_ahead();
      }
      done_ += int(more);
      if (progress && more) progress(done_, source_.size().value_or(0));
    }
    await_writing();
  }

  /// Saves what can be saved of a run that an error has ended.
  void abandon(const Error& error) {
    std::string reason = error.what();
    try {
      deliver(reconstructor_.flush());
      await_writing();
    } catch (const Error& further) {
      if (reason != further.what()) reason += fmt::format("; then {}", further.what());
    }
    if (shown_) finish(reason);  // Otherwise nothing was replaced, and an earlier run's report still holds.
  }

  FuseSummary finish(const std::optional<std::string>& stopped_by = {}) {
    for (const std::string& warning : source_.warnings()) report_.add_warning(warning);
    finish_folder(out_, report_, stale_, shown_.get(), source_.rig(), stopped_by);
    return report_.summary();
  }

 private:
  struct Read {
    std::optional<FrameSet> frame;
    double seconds = 0;
  };

  std::future<Read> read_ahead() {
    return std::async(std::launch::async, [this] {
      const Stopwatch clock;
      return Read{source_.next(), clock.seconds()};
    });
  }

  void await_writing() {
    if (writing_.valid()) report_.add_overlapped("write", writing_.get());
  }

  void deliver(std::vector<FrameResult> results) {
    for (FrameResult& result : results) {
      await_writing();
      report_.add(result);
      if (result.mesh.faces.empty()) continue;
      const auto mesh = std::make_shared<const Mesh>(std::move(result.mesh));
      if (!shown_ || 2 * done_ < source_.size().value_or(0)) shown_ = mesh;
      stale_.erase(result.number);
      writing_ = std::async(std::launch::async, [mesh, file = out_ / (frame_name(result.number) + ".ply")] {
        const Stopwatch clock;
        write_ply(file, *mesh);
        return clock.seconds();
      });
    }
  }

  FrameSource& source_;
  Path out_;
  RunReport report_;
  std::set<std::int64_t> stale_;
  Reconstructor reconstructor_;
  std::int64_t done_ = 0;
  std::shared_ptr<const Mesh> shown_;  ///< For the preview: the middle of the take.
  std::future<double> writing_;
};

}  // namespace

FuseSummary fuse(FrameSource& source, const Path& out, const ReconstructorOptions& options, const Progress& progress) {
  Run run(source, out, options);
  try {
    run.reconstruct_all(progress);
  } catch (const Error& error) {
    run.abandon(error);
    throw;
  }
  return run.finish();
}

FuseSummary fuse(const StillSequence& sequence, const Path& out, const ReconstructorOptions& options,
                 const Progress& progress) {
  validate(options);
  if (options.surface != SurfaceMethod::kTsdf)
    throw Error("this is a still scene from a moving camera, not people before a rig; expected --surface tsdf");
  Rig rig{{sequence.camera}};
  RunReport report(rig, options);
  std::set<std::int64_t> stale = earlier_meshes(out);
  StillVolume volume(options.voxel_m);
  Stopwatch clock;
  for (std::int64_t done = 0; const StillSequence::Shot& shot : sequence.shots) {
    rig.cameras[0].world_from_depth = shot.world_from_depth;
    try {
      volume.add(sequence.read(shot), rig.cameras[0]);
    } catch (const FrameError& error) {
      report.add_warning(fmt::format("frame {} is left out: {}", shot.number, error.what()));
    }
    if (progress) progress(++done, std::ssize(sequence.shots));
  }
  FrameResult result{.number = sequence.shots.at(0).number, .times = {{"fuse_tsdf", clock.lap()}}};
  result.mesh = volume.extract();
  result.times.push_back({"marching_cubes", clock.lap()});
  if (result.mesh.faces.empty())
    throw Error("the depth images form no surface within {:g} m of the camera", StillVolume::kFarthestM);
  write_ply(out / (frame_name(result.number) + ".ply"), result.mesh);
  stale.erase(result.number);
  report.add(result);
  for (const std::string& warning : sequence.warnings) report.add_warning(warning);
  finish_folder(out, report, stale, &result.mesh, rig);
  FuseSummary summary = report.summary();
  summary.frames = std::ssize(sequence.shots);
  return summary;
}

}  // namespace vrecon
