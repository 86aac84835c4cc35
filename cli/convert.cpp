#include <fmt/format.h>

#include <vrecon/convert.hpp>

#include "program.hpp"

int main(int argc, char** argv) {
  using namespace vrecon;
  Path source, out;
  ConvertOptions options;
  std::string frames = ":";
  const auto job = [&] {
    options.frames = FrameRange::parse(frames);
    const ConvertSummary summary =
        convert(source, out, options, cli::until_interrupted(cli::progress_bar("Converting")));
    for (const std::string& warning : summary.warnings) cli::note("warning: " + warning);
    fmt::print("{} mesh(es) in {}\n", summary.meshes, out.string());
    return 0;
  };
  return cli::run("vrecon-convert", argc, argv, [&](CLI::App& app) {
    app.description("Writes what vrecon-fuse made in another format, without reconstructing it again.");
    app.footer("Example:\n  vrecon-convert out/take.mp4 -o for-blender --format usd");
    app.add_option("INPUT", source, "A take.mp4, or a folder that vrecon-fuse wrote")->required();
    app.add_option("-o,--out", out, "The folder to write to; no file in it is replaced")->type_name("DIR")->required();
    cli::add_choice(app, "--format", options.format, kConvertFormatNames,
                    "ply and obj give files for each frame; glb and usd give one animation");
    cli::add_frames_option(app, frames);
    return job;
  });
}
