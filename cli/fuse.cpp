#include <vrecon/core/error.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/io/capture_folder.hpp>

#include "program.hpp"

int main(int argc, char** argv) {
  using namespace vrecon;
  Path capture, out;
  CaptureOptions reading;
  ReconstructorOptions options;
  std::string frames = ":";
  float voxel_mm = 1000 * options.voxel_m;
  const auto job = [&] {
    reading.frames = FrameRange::parse(frames);
    options.voxel_m = voxel_mm / 1000;
    CaptureFolder source(capture, reading);
    const FuseSummary summary = fuse(source, out, options, cli::progress_bar("Reconstructing"));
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
    app.footer("Example:\n  vrecon-fuse capture -o out --frames 100:200");
    app.add_option("CAPTURE", capture, "A folder with rig.json and each camera's images")->required();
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
    app.add_option("--weights", options.weights_folder, "A folder written by vrecon-train");
    cli::add_threads_option(app);
    return job;
  });
}
