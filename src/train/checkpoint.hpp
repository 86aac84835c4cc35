#pragma once

#include "train/optimizer.hpp"

namespace vrecon {

/// Where a run of training keeps its state, so that it can go on after it was stopped.
struct CheckpointFiles {
  Path state, weights;
  std::string format;
  std::string settings;  ///< The options that a run must keep when it goes on.

  /// Writes the state, and beside it the weights alone.
  void save(const Module& network, const Optimizer& optimizer, int step) const;

  /// Loads the state, if there is one, and returns how many steps it has taken. Throws if the files are of another run.
  int resume(const Module& network, const Optimizer& optimizer) const;
};

}  // namespace vrecon
