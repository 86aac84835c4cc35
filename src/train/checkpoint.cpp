#include "train/checkpoint.hpp"

#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

void save_checkpoint(const CheckpointFiles& files, const Module& network, const Optimizer& optimizer, int step) {
  TensorFile file;
  file.metadata = {{"format", files.format}, {"settings", files.settings}};
  file.set<std::int32_t>("step", std::array{step});
  store(network.parameters(), file);
  store(optimizer.state(), file);
  file.write(files.state);
  network.save(files.weights);
}

/// Loads the state, if there is one, and returns how many steps it has taken.
int resume_checkpoint(const CheckpointFiles& files, const Module& network, const Optimizer& optimizer) {
  const std::string folder = files.state.parent_path().string();
  if (!exists(files.state)) {
    if (!exists(files.weights)) return 0;
    throw Error("{} holds weights that training would overwrite; choose another folder", folder);
  }
  TensorFile file = TensorFile::read(files.state);
  file.expect_format(files.format);
  if (file.metadata["settings"] != files.settings) {
    throw Error("{} holds a run with {}, not {}; give those options to go on with it, or choose another folder", folder,
                file.metadata["settings"], files.settings);
  }
  restore(network.parameters(), file);
  restore(optimizer.state(), file);
  network.save(files.weights);
  return file.get<std::int32_t>("step").at(0);
}

}  // namespace

void train_with_checkpoints(const Module& network, const CheckpointFiles& files, const TrainOptions& options,
                            const std::function<double(Optimizer&, int)>& take_step,
                            const std::function<void(int, double)>& on_saved, const Progress& progress) {
  if (options.start_from) network.load(TensorFile::read(*options.start_from / files.weights.filename()));
  Optimizer optimizer(network.parameters());
  int saved_step = resume_checkpoint(files, network, optimizer);
  double loss_sum = 0;
  for (int step = saved_step + 1; step <= options.steps; ++step) {
    loss_sum += take_step(optimizer, step);
    if (progress) progress(step, options.steps);
    if (step % options.checkpoint_steps != 0 && step != options.steps) continue;

    save_checkpoint(files, network, optimizer, step);
    on_saved(step, loss_sum / (step - saved_step));
    saved_step = step;
    loss_sum = 0;
  }
}

}  // namespace vrecon
