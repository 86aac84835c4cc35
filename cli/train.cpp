#include <fmt/format.h>

#include <vrecon/train/trainer.hpp>

#include "program.hpp"

int main(int argc, char** argv) {
  using namespace vrecon;
  Path samples, out;
  TrainOptions options;
  bool color = false;
  const auto job = [&] {
    if (color) {
      const ColorValidation errors = train_colornet(samples, out, options, cli::progress_bar("Training"));
      fmt::print("Weights in {}. Colour error on unseen figures: {:.2f} of 255; a plain blend has {:.2f}.\n",
                 out.string(), errors.network_error, errors.blend_error);
      return 0;
    }
    const Stopwatch clock;
    const auto report = [&](const Checkpoint& at) {
      cli::note(fmt::format(
          "step {} after {:.0f} s: loss {:.3f}; on unseen figures {:.3f} mm, {:.2f}% on the wrong side", at.step,
          clock.seconds(), at.loss, at.validation.surface_error_mm, at.validation.wrong_side_percent));
    };
    const Validation last = train_geonet(samples, out, options, report, cli::progress_bar("Training"));
    fmt::print(
        "Weights in {}. On unseen figures: {:.3f} mm near the surface, {:.2f}% of open space on the wrong side.\n",
        out.string(), last.surface_error_mm, last.wrong_side_percent);
    return 0;
  };
  return cli::run("vrecon-train", argc, argv, [&](CLI::App& app) {
    app.description("Trains a network. Run it again with the same options to go on from the last checkpoint.");
    app.footer(
        "Example:\n  vrecon-simulate --meshes scans --samples 2000 -o samples\n  vrecon-train samples -o weights\n"
        "  vrecon-fuse capture -o out --weights weights");
    app.add_option("SAMPLES", samples, "A folder written by vrecon-simulate --samples")->required();
    app.add_option("-o,--out", out, "The folder for the weights and the checkpoint")->required();
    cli::add_choice(app, "--network", color, {{"geonet", false}, {"colornet", true}}, "ColorNet needs clips");
    app.add_option("--steps", options.steps, "Steps in all")->check(CLI::Range(1, 10'000'000));
    app.add_option("--batch", options.batch, "Scenes in a step; each takes one core")->check(CLI::Range(1, 256));
    app.add_option("--learning-rate", options.learning_rate, "At the start; it falls to 0");
    app.add_option("--seed", options.seed, "Fixes the first weights and the order of scenes");
    app.add_option("--checkpoint-steps", options.checkpoint_steps, "Steps between checkpoints");
    app.add_option("--start-from", options.start_from, "A folder of weights to fine-tune");
    cli::add_choice(app, "--device", options.device, kDeviceNames, "auto is the CPU");
    cli::add_threads_option(app);
    return job;
  });
}
