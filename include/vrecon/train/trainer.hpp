#pragma once

#include <algorithm>
#include <optional>
#include <vrecon/core/device.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>

/// Training the networks on simulated samples (docs/training.md). Only this part of the library needs libtorch.
namespace vrecon {

/// Which architecture of GeoNet to train.
enum class GeoNetDesign : std::uint8_t {
  kSmall,  ///< The design of the weights that come with vrecon.
  kPaper,  ///< Function4D's design, with an HRNet encoder. It learns from clips alone, and wants a GPU.
};

struct TrainOptions {
  int steps = 8000;                ///< The number of optimiser steps.
  int batch = 2;                   ///< The number of scenes in one of GeoNet's steps. One core works on each.
  float learning_rate = 0.007f;    ///< The rate from which the schedule of rate_at() falls.
  std::uint32_t seed = 1;          ///< Fixes the first weights and the examples that are drawn.
  int checkpoint_steps = 1000;     ///< Training saves its state and validates after every so many steps.
  std::optional<Path> start_from;  ///< A folder of weights to fine-tune. Without it, the first weights are random.
  Device device = Device::kAuto;   ///< The networks run here. Examples are always prepared on the CPU.
  GeoNetDesign design = GeoNetDesign::kSmall;

  /// Returns the learning rate of a step, counting from 1. It rises linearly at first, and then falls linearly to 0.
  float rate_at(int step) const {
    constexpr float kWarmUpSteps = 50;
    const float warm_up = float(step) / kWarmUpSteps;
    const float decay = 1 - float(step - 1) / float(steps);
    return learning_rate * std::min(warm_up, decay);
  }
};

/// Throws unless every count and the rate are above 0.
void validate(const TrainOptions& options);

/// How well a network does on figures that it was not trained on, seen by three cameras.
struct Validation {
  /// The mean error of the distance, at points near the surface. It is 0 for the paper's design, which gives none.
  double surface_error_mm = 0;

  /// The share of points that it puts on the wrong side of the surface, in the space that the cameras leave open.
  double wrong_side_percent = 0;
};

/// What training reports each time that it saves its state.
struct Checkpoint {
  int step = 0;
  double loss = 0;  ///< The mean training loss since the last checkpoint.
  Validation validation;
};

/// Trains GeoNet on `samples`/train, and writes its weights and a checkpoint to the folder `out` every so often.
/// Called again with the same options, it goes on from that checkpoint and ends with the same weights.
/// Returns the last checkpoint's figures.
Validation train_geonet(const Path& samples, const Path& out, const TrainOptions& options = {},
                        const std::function<void(const Checkpoint&)>& on_checkpoint = {},
                        const Progress& progress = {});

/// The mean error of vertex colours on unseen figures, out of 255.
struct ColorValidation {
  double blend_error = 0;    ///< Of the plain blend of the photos.
  double network_error = 0;  ///< Of the blend as ColorNet corrects it.
};

/// Trains ColorNet on the clips in `samples`/train, and writes its weights to the folder `out`. Its meshes come from
/// the GeoNet in `out`, if there is one. It takes minutes, and keeps no checkpoint.
ColorValidation train_colornet(const Path& samples, const Path& out, const TrainOptions& options = {},
                               const Progress& progress = {});

/// How well PersonNet marks the pixels of figures that it was not trained on.
struct PersonValidation {
  double lost_percent = 0;   ///< The share of people's pixels that it does not mark.
  double stray_percent = 0;  ///< The share of the pixels that it marks which show something else.
};

/// Trains PersonNet on the views of rooms in `samples`/train, 16 to a step. It keeps checkpoints as train_geonet does,
/// and tells `on_checkpoint` of each: the step, the mean loss since the last, and the figures.
PersonValidation train_personnet(const Path& samples, const Path& out, const TrainOptions& options = {},
                                 const std::function<void(int, double, const PersonValidation&)>& on_checkpoint = {},
                                 const Progress& progress = {});

}  // namespace vrecon
