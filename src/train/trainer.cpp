// GeoNet's training. For the small network, with d the predicted and t the true signed distance, it minimises
//
//     mean over points p near the surface of |r_10(p)|
//       + 0.7 * mean over pairs (p, q) of such points of |r_10(p) - r_10(q)|
//       + 0.5 * mean over points p all over the cells of |r_20(p)|
//
// where r_k(p) = g_k(d(p)) - g_k(t(p)). The function g_k(x) = sign(x) k log(1 + |x| / k) compresses distances beyond k
// millimetres, so that errors count most near the surface. The second term is the error of a finite difference, which
// makes the normals right.
//
// For the paper's network it minimises the binary cross-entropy of the occupancy, as Function4D does.
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/where.h>
#include <torch/csrc/autograd/autograd.h>

#include <numeric>
#include <vrecon/core/parallel.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/train/trainer.hpp>

#include "train/checkpoint.hpp"
#include "train/example.hpp"
#include "train/modules.hpp"
#include "train/paper_module.hpp"

namespace vrecon {
namespace {

constexpr const char* kCheckpointFile = "checkpoint.safetensors";
constexpr const char* kCheckpointFormat = "vrecon-geonet-checkpoint-1";

// This share of the examples is drawn from the clips alone. Clips are slow to simulate and therefore few, but fused
// depth is what GeoNet usually meets.
constexpr float kExtraClipShare = 0.35f;

/// Runs `work` as parallel_for does, and keeps libtorch to one thread inside it. Otherwise libtorch's convolutions
/// would plan for all threads, and then wait for ever for the others.
template <class Work>
void for_each_scene(std::int64_t count, const Work& work) {
  parallel_for(count, [&](std::int64_t i) {
    at::get_num_threads();  // libtorch resets a thread's count on its first call, so that must come first.
    const ThreadCount own(omp_in_parallel() != 0 ? 1 : thread_count());
    work(i);
  });
}

/// A network's signed distances at an example's points, beside the true ones.
struct Prediction {
  Buffer<Vec3> points_m;  ///< Kept because the backward pass reads them.
  at::Tensor predicted_mm, true_mm;
};

Prediction predict(const Learner& network, Example& example, const Sample& sample) {
  if (network.device() == Device::kCuda) example.observation = example.observation.to(Device::kCuda);
  Buffer<Vec3> points_m(network.device(), example.points_m);
  const at::Tensor predicted = network.encode_scene(example, sample.frame)(points_m);
  const at::Tensor truth = to_tensor(example.distances_m, network.device());
  // The truth is cut off at kDistanceLimitM. Where it is, a prediction further out on the same side is no error.
  const at::Tensor beyond = (truth.abs() >= kDistanceLimitM).logical_and(predicted.detach() * truth > truth * truth);
  return {.points_m = std::move(points_m),
          .predicted_mm = 1000 * at::where(beyond, truth, predicted),
          .true_mm = 1000 * truth};
}

at::Tensor occupancy_loss(const Prediction& prediction) {
  const at::Tensor logits = prediction.predicted_mm / (-1000 * PaperShape::kLogitM);
  const at::Tensor is_inside = (prediction.true_mm < 0).to(at::kFloat);
  return at::binary_cross_entropy_with_logits(logits, is_inside);
}

/// Computes g_k of the energy above, with k = `knee_mm`.
at::Tensor compress(const at::Tensor& distances_mm, double knee_mm) {
  return distances_mm.sign() * knee_mm * (distances_mm.abs() / knee_mm).log1p();
}

/// Returns the energy above. The first `pairs` pairs of points are those near the surface.
at::Tensor distance_loss(const Prediction& prediction, std::int64_t pairs) {
  constexpr double kNearKneeMm = 10, kVolumeKneeMm = 20;
  constexpr double kDifferenceWeight = 0.7, kVolumeWeight = 0.5;

  const auto residuals = [&](std::int64_t begin, std::int64_t end, double knee_mm) {
    return compress(prediction.predicted_mm.slice(0, begin, end), knee_mm) -
           compress(prediction.true_mm.slice(0, begin, end), knee_mm);
  };
  const at::Tensor near = residuals(0, 2 * pairs, kNearKneeMm).view({pairs, 2});
  const at::Tensor volume = residuals(2 * pairs, prediction.true_mm.size(0), kVolumeKneeMm);
  return near.abs().mean() + kDifferenceWeight * (near.select(1, 0) - near.select(1, 1)).abs().mean() +
         kVolumeWeight * volume.abs().sum() / std::max<std::int64_t>(1, volume.size(0));
}

/// Scales one scene's gradients to a joint norm of 1. A scene with one camera has ten times the usual error, and must
/// not count ten times as much.
void normalise(std::vector<at::Tensor>& gradients) {
  at::Tensor norm = gradients.at(0).new_zeros({});
  for (const at::Tensor& gradient : gradients) norm = norm.hypot(gradient.norm());
  for (at::Tensor& gradient : gradients) gradient.div_(norm + 1e-9);
}

/// Lists the samples in a folder that a network can learn from, and throws if there are none.
std::vector<Path> sample_files(const Path& folder, const Supervision& supervision) {
  std::vector<Path> files = supervision.occupancy ? list_samples(folder, true) : list_files(folder, {".safetensors"});
  if (files.empty() && supervision.occupancy) {
    throw Error("{} has no clips; expected simulated samples of three frames, with colour", folder.string());
  }
  if (files.empty())
    throw Error("{} has no samples; expected simulated samples, as .safetensors files", folder.string());
  return files;
}

/// Measures the network on each file, always with the same cameras and points, and returns the means.
Validation evaluate(const Learner& network, const std::vector<Path>& files) {
  std::vector<double> errors_mm(files.size()), wrong_side_shares(files.size()), is_seen(files.size());
  for_each_scene(std::ssize(files), [&](std::int64_t i) {
    const at::NoGradGuard no_gradients;
    Random random(0, std::uint32_t(i));
    Example example;
    const Sample sample = read_sample(files[i]);
    example.draw(sample, /*for_validation=*/true, random, network.supervision());
    if (example.pairs == 0) return;
    const auto [points_m, predicted, truth] = predict(network, example, sample);
    const std::int64_t near_points = 2 * example.pairs;
    errors_mm[i] = (predicted - truth).slice(0, 0, near_points).abs().mean().item<double>();
    wrong_side_shares[i] = (predicted * truth < 0).slice(0, near_points).to(at::kFloat).mean().item<double>();
    is_seen[i] = 1;
  });

  const auto sum = [](const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); };
  return {.surface_error_mm = network.supervision().occupancy ? 0 : sum(errors_mm) / sum(is_seen),
          .wrong_side_percent = 100 * sum(wrong_side_shares) / sum(is_seen)};
}

struct TrainingSet {
  std::vector<Path> files, clips;

  /// Fills `example` from a random sample in which the cameras see something, and returns that sample.
  Sample draw(Example& example, const Supervision& supervision, Random& random) const {
    constexpr int kMaxAttempts = 100;
    for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
      const bool clip = !clips.empty() && random.chance(kExtraClipShare);
      Sample sample = read_sample(random.pick(clip ? clips : files));
      example.draw(sample, /*for_validation=*/false, random, supervision);
      if (example.pairs > 0) return sample;
    }
    throw Error("the cameras see nothing in {} samples in a row from {}", kMaxAttempts,
                files[0].parent_path().string());
  }
};

/// Takes the step numbered `number`, counting from 1, and returns its mean loss.
double learn_from_scenes(const Learner& network, const TrainingSet& set, const TrainOptions& options,
                         Optimizer& optimizer, int number) {
  const std::vector<at::Tensor> tensors = network.tensors();
  std::vector<std::vector<at::Tensor>> gradients(options.batch);
  std::vector<double> losses(options.batch);
  for_each_scene(options.batch, [&](std::int64_t i) {
    Random random(options.seed, std::uint32_t(std::int64_t{number} * options.batch + i));
    Example example;
    const Sample sample = set.draw(example, network.supervision(), random);
    const Prediction prediction = predict(network, example, sample);
    const at::Tensor loss =
        network.supervision().occupancy ? occupancy_loss(prediction) : distance_loss(prediction, example.pairs);
    gradients[i] = torch::autograd::grad({loss}, tensors);
    losses[i] = loss.item<double>();
    normalise(gradients[i]);
  });
  const double loss = std::reduce(losses.begin(), losses.end()) / options.batch;
  if (!std::isfinite(loss)) throw Error("the loss is not finite at step {}; try a lower learning rate", number);
  parallel_for(std::ssize(tensors), [&](std::int64_t t) {
    for (std::size_t i = 1; i < gradients.size(); ++i) gradients[0][t].add_(gradients[i][t]);
  });
  optimizer.step(gradients[0], options.rate_at(number), number);
  return loss;
}

}  // namespace

void validate(const TrainOptions& options) {
  if (options.steps < 1 || options.batch < 1 || options.checkpoint_steps < 1 || !(options.learning_rate > 0)) {
    throw Error("the steps, batch, checkpoint steps and learning rate must all be above 0");
  }
}

Validation train_geonet(const Path& samples, const Path& out, const TrainOptions& options,
                        const std::function<void(const Checkpoint&)>& on_checkpoint, const Progress& progress) {
  if (options.design == GeoNetDesign::kPaper)
    return train(PaperModule(options.seed, options.device), samples, out, options, on_checkpoint, progress);
  return train(GeoNetModule(options.seed, options.device), samples, out, options, on_checkpoint, progress);
}

Validation train(const Learner& network, const Path& samples, const Path& out, const TrainOptions& options,
                 const std::function<void(const Checkpoint&)>& on_checkpoint, const Progress& progress) {
  validate(options);
  const TrainingSet set{sample_files(samples / "train", network.supervision()), list_samples(samples / "train", true)};
  const std::vector<Path> unseen = sample_files(samples / "validation", network.supervision());
  const CheckpointFiles files{.state = out / kCheckpointFile,
                              .weights = out / kGeoNetFile,
                              .format = kCheckpointFormat,
                              .settings = fmt::format("{} steps, batch {}, learning rate {}, seed {}{}", options.steps,
                                                      options.batch, options.learning_rate, options.seed,
                                                      network.supervision().occupancy ? ", the paper's network" : "")};
  const auto take_step = [&](Optimizer& optimizer, int step) {
    return learn_from_scenes(network, set, options, optimizer, step);
  };
  std::optional<Validation> validation;
  const auto on_saved = [&](int step, double loss) {
    validation = evaluate(network, unseen);
    if (on_checkpoint) on_checkpoint({.step = step, .loss = loss, .validation = *validation});
  };
  train_with_checkpoints(network, files, options, take_step, on_saved, progress);
  // A run that was already complete has taken no step, and so has not been validated yet.
  return validation ? *validation : evaluate(network, unseen);
}

}  // namespace vrecon
