#include <set>
#include <vrecon/fuse.hpp>
#include <vrecon/mesh_server.hpp>

#include "core/digest.hpp"
#include "fusion/still_volume.hpp"
#include "pipeline/run/grouped_messages.hpp"

namespace vrecon {
namespace {

bool is_still(const FuseJob& job) { return job.capture.size() == 1 && is_still_sequence(job.capture[0]); }

FuseSummary fuse_people(FrameSource& source, const Path& out, FuseJob job, const Progress& progress) {
  FolderSink folder(out, job.output, option_table(job));
  std::vector<MeshSink*> sinks = {&folder};
  if (job.output.server != nullptr) sinks.insert(sinks.begin(), job.output.server);
  const bool is_real_time = job.output.server != nullptr && !folder.needs().every_frame;
  feed_sinks(source, sinks, job.reconstruction, {.real_time = is_real_time}, progress);
  return folder.summary();
}

FuseSummary fuse_still(const StillSequence& sequence, const Path& out, FuseJob job, const Progress& progress) {
  job.reconstruction.surface = SurfaceMethod::kTsdf;
  const ReconstructorOptions& options = job.reconstruction;
  validate(options);
  if (options.texture_px) throw Error("a still scene gets vertex colours; expected no texture").about("texture_px");
  if (job.output.writes(MeshFormat::kTake) || job.output.audio || job.output.server != nullptr)
    throw Error("a still scene is one mesh; expected no take, sound or server");
  FolderSink folder(out, job.output, option_table(job));
  GroupedMessages damaged;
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
      damaged.add(shot.number, skipped_frame(error.what()));
    }
    if (progress) progress(++done, std::ssize(sequence.shots));
  }
  MeshFrame frame{{.number = sequence.shots.at(0).number, .times = {{"fuse_tsdf", clock.lap()}}}};
  frame.mesh = volume.extract();
  frame.times.push_back({"marching_cubes", clock.lap()});
  if (frame.mesh.faces.empty())
    throw Error("the depth images form no surface within {:g} m of the camera", StillVolume::kFarthestM);
  if (options.faces) frame.mesh = simplify(frame.mesh, *options.faces, head_weights(frame.mesh, options.heads)).mesh;

  Rig rig{{sequence.camera}};
  rig.cameras[0].world_from_depth = sequence.shots[0].world_from_depth;
  const Survey survey{.up = up_direction(rig), .frames = {{frame.number, input.value()}}};
  const RunStart run{rig, options, survey};
  RunEnd end{sequence.warnings};
  std::ranges::copy(damaged.describe(), std::back_inserter(end.warnings));
  folder.start(run);
  folder.add(frame);
  folder.finish(end);
  FuseSummary summary = folder.summary();
  summary.frames = std::ssize(sequence.shots);
  return summary;
}

/// Passes on each warning once for each cause.
class WarningSink : public MeshSink {
 public:
  explicit WarningSink(std::function<void(const Warning&)> warn) : warn_(std::move(warn)) {}

  void start(const RunStart& run) override { std::ranges::for_each(run.warnings, warn_); }

  void add(const MeshFrame& frame) override {
    GroupedMessages own;
    if (frame.error) own.add(frame.number, skipped_frame(*frame.error));
    for (const Warning& warning : frame.warnings) own.add(frame.number, warning);
    std::erase_if(own.causes, [&](const auto& cause) { return !told_causes_.insert(cause.first).second; });
    std::ranges::for_each(own.describe(), warn_);
  }

 private:
  std::function<void(const Warning&)> warn_;
  std::set<std::string> told_causes_;
};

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
  if (is_still(job)) {
    if (!job.background.empty() || options.subjects.bounds_m)
      throw Error("a still scene is fused whole; expected no background or bounds");
    if (!job.reading.clocks.offsets_ms.empty())
      throw Error("a still scene has one camera; expected no time offset").about("time_offset_ms");
    if (job.reading.rig) throw Error("a still scene takes its lens from a file; expected the name of one as the rig");
    const StillSequence sequence = open_still_sequence(job.capture[0], {job.reading.rig_file, job.reading.frames});
    return fuse_still(sequence, out, job, progress);
  }
  OpenOptions reading = job.output.writes(MeshFormat::kTake) ? job.reading : with_color_spacing(job.reading, options);
  if (!reading.index_folder) reading.index_folder = out / ".vrecon-index";
  const std::unique_ptr<FrameSource> source = open_capture(job.capture, reading);
  FuseJob with_room = job;
  with_room.reconstruction = with_background(options, job.background, source->rig());
  return fuse_people(*source, out, std::move(with_room), progress);
}

void watch(const FuseJob& job, MeshServer& server, const std::function<void(const Warning&)>& warn,
           const Progress& progress) {
  if (is_still(job)) throw Error("a still scene is one mesh; expected a capture of people to watch");
  const std::unique_ptr<FrameSource> source =
      open_capture(job.capture, with_color_spacing(job.reading, job.reconstruction));
  WarningSink warnings(warn);
  feed_sinks(*source, {&server, &warnings}, with_background(job.reconstruction, job.background, source->rig()),
             {.real_time = true, .repeat = true}, progress);
}

}  // namespace vrecon
