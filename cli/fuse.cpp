#include <vrecon/core/error.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/mesh_server.hpp>

#include "program.hpp"

int main(int argc, char** argv) {
  using namespace vrecon;
  Path out;
  FuseJob asked;
  bool is_served = false;
  ServerOptions serving;
  const auto warn = [](const Warning& warning) { cli::note("warning: " + warning.text); };
  const auto job = [&] {
    std::optional<MeshServer> server;
    if (is_served) {
      asked.output.server = &server.emplace(serving);
      fmt::print("Watch at {}\n", server->url());
      std::fflush(stdout);
    }
    if (server && out.empty()) {
      watch(asked, *server, warn);
      return 0;
    }
    const FuseSummary summary = fuse(asked, out, cli::until_interrupted(cli::progress_bar("Reconstructing")));
    std::ranges::for_each(summary.warnings, warn);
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
        "Examples:\n  vrecon-fuse capture -o out --frames 100:200\n  vrecon-fuse recordings/*.mkv --rig rig.json -o "
        "out");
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
    cli::add_options(app, option_table(asked));
    cli::add_threads_option(app);
    return job;
  });
}
