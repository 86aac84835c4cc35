#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vrecon/io/evaluation.hpp>

#include "program.hpp"

int main(int argc, char** argv) {
  using namespace vrecon;
  Path result, truth;
  ComparisonOptions options;
  bool json = false;
  const auto job = [&] {
    const auto [mean, frames, missing] = evaluate(result, truth, options, cli::progress_bar("Comparing"));
    if (!missing.empty()) {
      cli::note(fmt::format("warning: {} truth(s) have no result and are left out, first {}", missing.size(),
                            missing[0].string()));
    }
    if (json) {
      const nlohmann::ordered_json figures = {{"p2s_mm", mean.p2s_mm},
                                              {"chamfer_mm", mean.chamfer_mm},
                                              {"normal_consistency", mean.normal_consistency},
                                              {"normal_error_deg", mean.normal_error_deg},
                                              {"fscore_5mm", mean.fscore_5mm},
                                              {"frames", frames},
                                              {"truths_without_result", missing.size()}};
      fmt::print("{}\n", figures.dump());
      return 0;
    }
    fmt::print(
        "Mean of {} frame(s): P2S {:.3f} mm, Chamfer {:.3f} mm, normal consistency {:.4f} ({:.1f} degrees), "
        "F-score at 5 mm {:.4f}\n",
        frames, mean.p2s_mm, mean.chamfer_mm, mean.normal_consistency, mean.normal_error_deg, mean.fscore_5mm);
    return 0;
  };
  return cli::run("vrecon-eval", argc, argv, [&](CLI::App& app) {
    app.description("Measures meshes against the truth. Both are in metres, in one world frame.");
    app.footer("Example:\n  vrecon-eval out/demo out/demo/input/truth --json");
    app.add_option("RESULT", result, "A mesh, or a folder of meshes")->required();
    app.add_option("TRUTH", truth, "The same; folders are paired by file name")->required();
    app.add_flag("--json", json, "Print one JSON object");
    app.add_flag("--point-to-point", options.point_to_point, "Measure to samples, as papers do, not to triangles");
    app.add_option("--samples", options.samples, "On each mesh")->check(CLI::Range(1, 10'000'000));
    cli::add_threads_option(app);
    return job;
  });
}
