#include <vrecon/core/error.hpp>
#include <vrecon/specular/job.hpp>

#include "program.hpp"

int main(int argc, char** argv) {
  using namespace vrecon;
  Path capture, out;
  specular::JobOptions options;
  const auto job = [&] {
    const auto summary = specular::reconstruct_folder(capture, out, options, cli::progress_bar("Reconstructing"));
    for (const Warning& warning : summary.warnings) cli::note("warning: " + warning.text);
    const specular::Result& result = summary.result;
    fmt::print("{}: {} faces in {:.1f} s{}\n", out.string(), result.mesh.faces.size(), summary.seconds,
               result.lighting ? fmt::format(", agreement with the photos {:.2f}", result.lighting->agreement) : "");
    return 0;
  };
  return cli::run("vrecon-specular", argc, argv, [&](CLI::App& app) {
    app.description("Makes a closed mesh of a mirror-like object from posed photos and their masks.");
    app.footer("Example:\n  vrecon-specular capture -o teapot.ply");
    app.add_option("CAPTURE", capture, "A folder with images/, masks/, the poses and perhaps a panorama")->required();
    app.add_option("-o,--out", out, "The .ply file; a report and a picture are written beside it")
        ->type_name("FILE")
        ->required();
    cli::add_options(app, option_table(options));
    cli::add_threads_option(app);
    return job;
  });
}
