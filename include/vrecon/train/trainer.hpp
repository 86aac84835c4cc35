#pragma once

#include <algorithm>
#include <optional>
#include <vrecon/core/device.hpp>
#include <vrecon/core/files.hpp>
#include <vrecon/core/progress.hpp>

namespace vrecon {

enum class GeoNetDesign : std::uint8_t {
  kSmall,  ///< That of the weights which come with vrecon.
  kPaper,  ///< Function4D's, with an HRNet. It learns from clips alone, and wants a GPU.
};

struct TrainOptions {
  int steps = 8000;
  int batch = 2;  ///< Scenes in one of GeoNet's steps. Each is worked on by one core.
  float learning_rate = 0.007f;
  std::uint32_t seed = 1;
  int checkpoint_steps = 1000;
  std::optional<Path> start_from;  ///< A folder of weights to go on from, instead of random ones.
  Device device = Device::kAuto;   ///< Of the networks. Examples are prepared on the CPU.
  GeoNetDesign design = GeoNetDesign::kSmall;

  /// It rises over the first 50 steps, then falls to 0. Steps count from 1.
  float rate_at(int step) const {
    return learning_rate * std::min(float(step) / 50, 1 - float(step - 1) / float(steps));
  }
};

/// Throws unless every count and the rate are above 0.
void validate(const TrainOptions& options);

/// How well a network does on figures that it was not trained on, seen by three cameras.
struct Validation {
  /// The mean error of the distance, at points near the surface. It is 0 for the paper's design, which gives none.
  double surface_error_mm = 0;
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

/// The mean error of vertex colours on unseen figures, out of 255.
struct ColorValidation {
  double blend_error = 0, network_error = 0;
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
