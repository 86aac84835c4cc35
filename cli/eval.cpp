#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <vrecon/io/evaluation.hpp>

#include "program.hpp"

namespace {

void print_json(const vrecon::Evaluation& evaluation) {
  const vrecon::Comparison& mean = evaluation.mean;
  const nlohmann::ordered_json figures = {{"p2s_mm", mean.p2s_mm},
                                          {"chamfer_mm", mean.chamfer_mm},
                                          {"normal_consistency", mean.normal_consistency},
                                          {"normal_error_deg", mean.normal_error_deg},
                                          {"fscore_5mm", mean.fscore_5mm},
                                          {"frames", evaluation.frames},
                                          {"truths_without_result", evaluation.truths_without_result.size()}};
  fmt::print("{}\n", figures.dump());
}

void print_sentence(const vrecon::Evaluation& evaluation) {
  const vrecon::Comparison& mean = evaluation.mean;
  fmt::print(
      "Mean of {} frame(s): P2S {:.3f} mm, Chamfer {:.3f} mm, normal consistency {:.4f} ({:.1f} degrees), "
      "F-score at 5 mm {:.4f}\n",
      evaluation.frames, mean.p2s_mm, mean.chamfer_mm, mean.normal_consistency, mean.normal_error_deg, mean.fscore_5mm);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace vrecon;
  Path result, truth;
  ComparisonOptions options;
  bool json = false;
  const auto job = [&] {
    const Evaluation evaluation = evaluate(result, truth, options, cli::progress_bar("Comparing"));
    const std::vector<Path>& missing = evaluation.truths_without_result;
    if (!missing.empty()) {
      cli::note(fmt::format("warning: {} truth(s) have no result and are left out, first {}", missing.size(),
                            missing[0].string()));
    }
    if (json) {
      print_json(evaluation);
    } else {
      print_sentence(evaluation);
    }
    return 0;
  };
  return cli::run("vrecon-eval", argc, argv, [&](CLI::App& app) {
    app.description("Measures meshes against the truth. Both are in metres, in one world frame.");
    app.footer("Example:\n  vrecon-eval out/demo out/demo/input/truth --json");
    app.add_option("RESULT", result, "A mesh, or a folder of meshes")->required();
    app.add_option("TRUTH", truth, "The true mesh, or a folder of them that are named as the results are")->required();
    app.add_flag("--json", json, "Print one JSON object");
    app.add_flag("--point-to-point", options.point_to_point, "Measure to samples, as papers do, not to triangles");
    app.add_option("--samples", options.samples, "The number of points to sample on each mesh")
        ->check(cli::within(1, 10'000'000));
    cli::add_threads_option(app);
    return job;
  });
}
