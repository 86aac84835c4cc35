#pragma once

#include <optional>
#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>

namespace vrecon {

struct TrainOptions {
  int steps = 20000;
  int batch = 2;  ///< Scenes in a step. Each is worked on by one core.
  float learning_rate = 0.008f;
  std::uint32_t seed = 1;
  int checkpoint_steps = 1000;
  std::optional<Path> start_from;  ///< A folder of weights to go on from, instead of random ones.
};

/// How well a network does on figures that it was not trained on, seen by three cameras.
struct Validation {
  double surface_error_mm = 0;    ///< The mean error of the distance, at points near the surface.
  double wrong_side_percent = 0;  ///< Of the points in the space that the cameras leave open.
};

struct Checkpoint {
  int step = 0;
  double loss = 0;  ///< The mean since the last checkpoint.
  Validation validation;
};

/// Trains GeoNet on `samples`/train, and writes its weights and a checkpoint to the folder `out` every so often.
/// Called again with the same options, it goes on from that checkpoint and ends with the same weights.
/// Returns the last checkpoint's figures.
Validation train_geonet(const Path& samples, const Path& out, const TrainOptions& options = {},
                        const std::function<void(const Checkpoint&)>& on_checkpoint = {},
                        const Progress& progress = {});

}  // namespace vrecon
