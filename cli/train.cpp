#include <fmt/format.h>

#include <vrecon/train/trainer.hpp>

#include "program.hpp"

namespace {

using namespace vrecon;

enum class Network : std::uint8_t { kGeoNet, kPaper, kColorNet, kPersonNet };

void train_person_network(const Path& samples, const Path& out, const TrainOptions& options) {
  const auto describe = [](const PersonValidation& found) {
    return fmt::format("{:.2f}% lost, {:.2f}% stray", found.lost_percent, found.stray_percent);
  };
  const Stopwatch clock;
  const auto report = [&](int step, double loss, const PersonValidation& found) {
    cli::note(fmt::format("step {} after {:.0f} s: loss {:.4f}; on unseen figures {}", step, clock.seconds(), loss,
                          describe(found)));
  };
  const PersonValidation last = train_personnet(samples, out, options, report, cli::progress_bar("Training"));
  fmt::print("Weights in {}. On unseen figures: {}.\n", out.string(), describe(last));
}

void train_color_network(const Path& samples, const Path& out, const TrainOptions& options) {
  const ColorValidation errors = train_colornet(samples, out, options, cli::progress_bar("Training"));
  fmt::print("Weights in {}. Colour error on unseen figures: {:.2f} of 255; a plain blend has {:.2f}.\n", out.string(),
             errors.network_error, errors.blend_error);
}

void train_geometry_network(const Path& samples, const Path& out, const TrainOptions& options) {
  const auto describe = [&](const Validation& found) {
    std::string text;
    if (options.design != GeoNetDesign::kPaper)
      text = fmt::format("{:.3f} mm near the surface, ", found.surface_error_mm);
    return text + fmt::format("{:.2f}% of open space on the wrong side", found.wrong_side_percent);
  };
  const Stopwatch clock;
  const auto report = [&](const Checkpoint& at) {
    cli::note(fmt::format("step {} after {:.0f} s: loss {:.3f}; on unseen figures {}", at.step, clock.seconds(),
                          at.loss, describe(at.validation)));
  };
  const Validation last = train_geonet(samples, out, options, report, cli::progress_bar("Training"));
  fmt::print("Weights in {}. On unseen figures: {}.\n", out.string(), describe(last));
}

}  // namespace

int main(int argc, char** argv) {
  Path samples, out;
  TrainOptions options;
  Network network = Network::kGeoNet;
  const auto job = [&] {
    if (network == Network::kPaper) options.design = GeoNetDesign::kPaper;
    if (network == Network::kColorNet) {
      train_color_network(samples, out, options);
    } else if (network == Network::kPersonNet) {
      train_person_network(samples, out, options);
    } else {
      train_geometry_network(samples, out, options);
    }
    return 0;
  };
  return cli::run("vrecon-train", argc, argv, [&](CLI::App& app) {
    app.description("Trains a network. Run it again with the same options to go on from the last checkpoint.");
    app.footer(
        "Example:\n  vrecon-simulate --meshes scans --samples 2000 -o samples\n  vrecon-train samples -o weights\n"
        "  vrecon-fuse capture -o out --weights weights");
    app.add_option("SAMPLES", samples, "A folder written by vrecon-simulate --samples")->required();
    app.add_option("-o,--out", out, "The folder for the weights and the checkpoint")->type_name("DIR")->required();
    cli::add_choice(app, "--network", network,
                    {{"geonet", Network::kGeoNet},
                     {"paper", Network::kPaper},
                     {"colornet", Network::kColorNet},
                     {"personnet", Network::kPersonNet}},
                    "paper is GeoNet as Function4D has it, for a GPU; it and colornet need clips, and personnet rooms");
    app.add_option("--steps", options.steps, "Steps in all")->check(cli::within(1, 10'000'000));
    app.add_option("--batch", options.batch, "Scenes in a step; each takes one core")->check(cli::within(1, 256));
    app.add_option("--learning-rate", options.learning_rate, "The rate at the start, from which it falls to 0");
    app.add_option("--seed", options.seed, "Fixes the first weights and the order of scenes");
    app.add_option("--checkpoint-steps", options.checkpoint_steps, "Steps between checkpoints");
    app.add_option("--start-from", options.start_from, "A folder of weights to fine-tune")->type_name("DIR");
    cli::add_choice(app, "--device", options.device, kDeviceNames, "auto is the CPU");
    cli::add_threads_option(app);
    return job;
  });
}
