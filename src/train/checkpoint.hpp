#pragma once

#include <vrecon/train/trainer.hpp>

#include "train/optimizer.hpp"

namespace vrecon {

/// Where a run of training keeps its state, so that it can go on after it was stopped.
struct CheckpointFiles {
  Path state, weights;
  std::string format;
  std::string settings;  ///< The options that a run must keep when it goes on.
};

/// Takes the steps that the checkpoint lacks, and saves the state every so often, with the weights alone beside it.
/// Throws if the files are of another run. `take_step` gets a step's number, counting from 1, and returns its loss. If
/// its examples depend only on that, a run that goes on ends with the same weights as one that was never stopped.
void train_with_checkpoints(const Module& network, const CheckpointFiles& files, const TrainOptions& options,
                            const std::function<double(Optimizer&, int number)>& take_step,
                            const std::function<void(int step, double mean_loss)>& on_saved, const Progress& progress);

}  // namespace vrecon
