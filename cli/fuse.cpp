#include <vrecon/core/error.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/io/capture.hpp>

#include "program.hpp"

namespace {

using namespace vrecon;

FuseSummary reconstruct(const std::vector<Path>& capture, const std::vector<Path>& background,
                        const OpenOptions& reading, ReconstructorOptions options, const Path& out) {
  const Progress progress = cli::progress_bar("Reconstructing");
  if (capture.size() == 1 && is_still_sequence(capture[0])) {
    if (!background.empty() || options.stage.bounds_m)
      throw Error("a still scene is fused whole; expected no --background or --bounds");
    return fuse(open_still_sequence(capture[0], {reading.rig_file, reading.frames}), out, options, progress);
  }
  const std::unique_ptr<FrameSource> source = open_capture(capture, reading);
  if (!background.empty()) options.stage.empty_room = read_empty_room(background, source->rig());
  return fuse(*source, out, options, progress);
}

}  // namespace

int main(int argc, char** argv) {
  Path out;
  std::vector<Path> capture, background;
  std::optional<std::array<float, 6>> bounds_m;
  OpenOptions reading;
  ReconstructorOptions options;
  std::string frames = ":";
  float voxel_mm = 1000 * options.voxel_m;
  const auto job = [&] {
    reading.frames = FrameRange::parse(frames);
    options.voxel_m = voxel_mm / 1000;
    if (bounds_m) options.stage.bounds_m = Box(Vec3(bounds_m->data()), Vec3(bounds_m->data() + 3));
    const FuseSummary summary = reconstruct(capture, background, reading, options, out);
    for (const std::string& warning : summary.warnings) cli::note("warning: " + warning);
    for (const std::string& error : summary.errors) cli::note("vrecon-fuse: " + error);
    if (summary.meshes == 0) throw Error("no frame gave a mesh, for the reasons above");
    fmt::print("{} mesh(es) from {} frame(s) in {}: {:.3f} s a frame, {:.1f} frames a second\n", summary.meshes,
               summary.frames, out.string(), summary.seconds / double(summary.frames),
               double(summary.frames) / summary.seconds);
    return summary.errors.empty() ? 0 : 1;
  };
  return cli::run("vrecon-fuse", argc, argv, [&](CLI::App& app) {
    app.description("Makes one closed, coloured mesh for each frame of an RGB-D capture.");
    app.footer(
        "Examples:\n  vrecon-fuse capture -o out --frames 100:200\n  vrecon-fuse take/*.mkv --rig rig.json -o out");
    app.add_option("CAPTURE", capture,
                   "A capture folder; .mkv or .bag recordings, or a folder of them; realsense: for live cameras; or a "
                   "still scene in the TUM, 7-Scenes or Open3D layout")
        ->required();
    app.add_option("-o,--out", out, "The folder for NNNNNN.ply, report.json and preview.png")->required();
    app.add_option("--frames", frames, "A:B, the frames numbered from A up to, but without, B");
    app.add_option("--window", options.window, "Frames fused into each mesh: 1, 3, 5 or 7");
    app.add_flag_callback(
        "--no-look-ahead", [&] { options.look_ahead = false; }, "Fuse only earlier frames, as live use would");
    cli::add_choice(app, "--surface", options.surface,
                    {{"network", SurfaceMethod::kNetwork}, {"tsdf", SurfaceMethod::kTsdf}},
                    "tsdf leaves open what no camera measured");
    cli::add_choice(app, "--color", options.color, {{"network", ColorMethod::kNetwork}, {"blend", ColorMethod::kBlend}},
                    "blend uses fixed weights instead of ColorNet");
    app.add_option("--voxel-mm", voxel_mm, "About the length of a mesh edge, from 1 to 20");
    cli::add_choice(app, "--device", options.device,
                    {{"auto", Device::kAuto}, {"cpu", Device::kCpu}, {"cuda", Device::kCuda}}, "auto is the CPU");
    app.add_option("--rig", reading.rig_file, "Use this file instead of CAPTURE/rig.json");
    app.add_option("--background", background, "A capture of the empty room, by the same cameras");
    app.add_option("--bounds", bounds_m, "Look for subjects only from X Y Z to X Y Z, in metres")->delimiter(',');
    app.add_flag_callback(
        "--no-refine", [&] { options.refine_poses = false; }, "Use the poses exactly as they are given");
    app.add_option("--weights", options.weights_folder, "A folder written by vrecon-train");
    cli::add_threads_option(app);
    return job;
  });
}
