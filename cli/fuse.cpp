#include <vrecon/core/error.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/mesh_server.hpp>

#include "program.hpp"

int main(int argc, char** argv) {
  using namespace vrecon;
  Path out;
  FuseJob asked;
  ReconstructorOptions& options = asked.reconstruction;
  std::optional<std::array<float, 6>> bounds_m;
  std::string frames = ":";
  float voxel_mm = 1000 * options.voxel_m;
  bool is_served = false;
  ServerOptions serving;
  const auto job = [&] {
    asked.reading.frames = FrameRange::parse(frames);
    options.voxel_m = voxel_mm / 1000;
    if (bounds_m) options.subjects.bounds_m = Box(Vec3(bounds_m->data()), Vec3(bounds_m->data() + 3));
    std::optional<MeshServer> server;
    if (is_served) {
      asked.output.server = &server.emplace(serving);
      fmt::print("Watch at {}\n", server->url());
      std::fflush(stdout);
    }
    if (server && out.empty()) {
      watch(asked, *server, [](const std::string& warning) { cli::note("warning: " + warning); });
      return 0;
    }
    const FuseSummary summary = fuse(asked, out, cli::until_interrupted(cli::progress_bar("Reconstructing")));
    for (const std::string& warning : summary.warnings) cli::note("warning: " + warning);
    for (const std::string& error : summary.errors) cli::note("vrecon-fuse: " + error);
    if (summary.meshes == 0) throw Error("no frame gave a mesh, for the reasons above");
    const auto made = double(summary.frames - summary.kept);
    fmt::print("{} mesh(es) from {} frame(s) in {}", summary.meshes, summary.frames, out.string());
    if (summary.kept > 0) fmt::print(", where {} were done already", summary.kept);
    if (made > 0)
      fmt::print(": {:.3f} s a frame, {:.1f} frames a second", summary.seconds / made, made / summary.seconds);
    fmt::print("\n");
    return summary.errors.empty() ? 0 : 1;
  };
  return cli::run("vrecon-fuse", argc, argv, [&](CLI::App& app) {
    app.description("Makes one closed, coloured mesh for each frame of an RGB-D capture.");
    app.footer(
        "Examples:\n  vrecon-fuse capture -o out --frames 100:200\n  vrecon-fuse take/*.mkv --rig rig.json -o out");
    app.add_option(
           "CAPTURE", asked.capture,
           "A capture folder; .mkv, .bag or .db3 recordings, or a folder of them; realsense: for live cameras; or a "
           "still scene in the TUM, 7-Scenes or Open3D layout")
        ->required();
    CLI::Option* out_option =
        app.add_option("-o,--out", out, "The folder for the meshes, report.json, preview.png and index.html")
            ->type_name("DIR");
    CLI::Option* serve_option =
        app.add_option("--serve", serving.port, "Show the meshes in a browser as they are made; -o is then optional")
            ->type_name("[PORT]")
            ->expected(0, 1)
            ->capture_default_str()
            ->check(cli::within(0, 65535));
    app.add_option("--serve-host", serving.host,
                   "The address to listen on; 0.0.0.0 lets other machines in, with a token")
        ->type_name("ADDRESS")
        ->needs(serve_option);
    app.add_option("--serve-proxy", serving.proxy, "The address of a proxy or tunnel that viewers come through")
        ->type_name("URL")
        ->needs(serve_option);
    app.parse_complete_callback([&is_served, &out, out_option, serve_option] {
      is_served = serve_option->count() > 0;
      if (out.empty() && (!is_served || out_option->count() > 0)) throw CLI::RequiredError("--out");
    });
    // Options take effect in the order that they are declared in, so the others override this one.
    const auto use_preset = [&](Preset preset) {
      options = preset_options(preset);
      voxel_mm = 1000 * options.voxel_m;
    };
    cli::add_choice_function<Preset>(app, "--preset", use_preset, {kPresetNames.begin(), kPresetNames.end()},
                                     "live is the fastest that still looks right");
    cli::add_frames_option(app, frames);
    app.add_flag("--resume", asked.output.resume, "Make only the frames that an interrupted run left missing");
    cli::add_choice(app, "--format", asked.output.format, kMeshFormatNames,
                    "take is one small video with sound, for showing; glb and usd stand upright");
    app.add_option("--audio", asked.output.audio, "With --format take: its sound, from any sound or video file")
        ->type_name("FILE");
    app.add_option("--audio-offset-ms", asked.output.audio_offset_ms, "The sound starts this long after frame 0");
    app.add_option("--faces", options.faces, "Simplify each mesh to this many faces; engines want about 40000");
    app.add_option("--texture", options.texture_px, "Bake a texture of this many pixels a side, such as 2048");
    app.add_option("--window", options.window, "Frames fused into each mesh: 1, 3, 5 or 7");
    app.add_flag_callback(
        "--no-look-ahead", [&] { options.look_ahead = false; }, "Fuse only earlier frames, as live use would");
    cli::add_choice(app, "--surface", options.surface, kSurfaceNames, "tsdf leaves open what no camera measured");
    cli::add_choice(app, "--color", options.color, kColorNames, "blend uses fixed weights instead of ColorNet");
    app.add_option("--voxel-mm", voxel_mm, "About the length of a mesh edge, from 1 to 20");
    cli::add_choice(app, "--device", options.device, kDeviceNames, "auto is the CPU");
    app.add_option("--rig", asked.reading.rig_file, "Use this file instead of CAPTURE/rig.json")->type_name("FILE");
    cli::add_time_offset_option(app, asked.reading.clocks.offsets_ms);
    cli::add_choice(app, "--keep", options.subjects.keep, kKeepNames,
                    "Without masks: all is whatever is not floor, wall or --background");
    app.add_option("--background", asked.background, "A capture of the empty room, by the same cameras")
        ->type_name("CAPTURE");
    app.add_option("--bounds", bounds_m, "Look for subjects only from X Y Z to X Y Z, in metres")
        ->type_name("X,Y,Z,X,Y,Z")
        ->delimiter(',');
    app.add_flag_callback(
        "--no-refine", [&] { options.refine_poses = false; }, "Use the poses exactly as they are given");
    app.add_option("--weights", options.weights_folder, "A folder written by vrecon-train")->type_name("DIR");
    cli::add_threads_option(app);
    return job;
  });
}
