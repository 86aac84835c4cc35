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

#include "train/example.hpp"
#include "train/modules.hpp"
#include "train/optimizer.hpp"
#include "train/paper_module.hpp"

namespace vrecon {
namespace {

constexpr const char* kCheckpointFile = "checkpoint.safetensors";
constexpr const char* kCheckpointFormat = "vrecon-geonet-checkpoint-1";
constexpr float kExtraClipShare = 0.35f;  // Clips are slow to bake and so few, but they are what GeoNet usually meets.

/// As parallel_for. libtorch's convolutions would plan for all threads, and then wait for ever for the others.
template <class Work>
void each_scene(std::int64_t count, const Work& work) {
  parallel_for(count, [&](std::int64_t i) {
    at::get_num_threads();  // A thread's first call sets its own count.
    const ThreadCount own(omp_in_parallel() != 0 ? 1 : thread_count());
    work(i);
  });
}

struct Answers {
  Buffer<Vec3> points_m;  ///< The backward pass reads them.
  at::Tensor predicted_mm, true_mm;
};

/// A distance beyond the limit is right where the truth is at the limit too.
Answers predict(const Learner& network, Example& example, const Sample& sample) {
  if (network.device() == Device::kCuda) example.observation = example.observation.to(Device::kCuda);
  Buffer<Vec3> points_m(network.device(), example.points_m);
  const at::Tensor predicted = network.look(example, sample.frame)(points_m);
  const at::Tensor truth = to_tensor(example.distances_m, network.device());
  const at::Tensor beyond = (truth.abs() >= kDistanceLimitM).logical_and(predicted.detach() * truth > truth * truth);
  return {std::move(points_m), 1000 * at::where(beyond, truth, predicted), 1000 * truth};
}

at::Tensor occupancy_loss(const Answers& answers) {
  return at::binary_cross_entropy_with_logits(answers.predicted_mm / (-1000 * PaperShape::kLogitM),
                                              (answers.true_mm < 0).to(at::kFloat));
}

/// L1 on the distance, weighing most near the surface, and on its change within each pair, which makes normals right.
at::Tensor distance_loss(const Answers& answers, std::int64_t pairs) {
  const auto squash = [](const at::Tensor& mm, double knee_mm) {
    return mm.sign() * knee_mm * (mm.abs() / knee_mm).log1p();
  };
  const auto error = [&](std::int64_t begin, std::int64_t end, double knee_mm) {
    return squash(answers.predicted_mm.slice(0, begin, end), knee_mm) -
           squash(answers.true_mm.slice(0, begin, end), knee_mm);
  };
  const at::Tensor near = error(0, 2 * pairs, 10).view({pairs, 2});
  const at::Tensor volume = error(2 * pairs, answers.true_mm.size(0), 20);
  return near.abs().mean() + 0.7 * (near.select(1, 0) - near.select(1, 1)).abs().mean() +
         0.5 * volume.abs().sum() / std::max<std::int64_t>(1, volume.size(0));
}

std::vector<Path> sample_files(const Path& folder, const Supervision& lesson) {
  std::vector<Path> files = lesson.occupancy ? list_samples(folder, true) : list_files(folder, {".safetensors"});
  if (files.empty()) {
    throw Error("{} has no {}; expected what vrecon-simulate --samples{} writes", folder.string(),
                lesson.occupancy ? "clips" : "samples", lesson.occupancy ? " N --clips" : "");
  }
  return files;
}

Validation examine(const Learner& network, const std::vector<Path>& files) {
  std::vector<Eigen::Vector3d> figures(files.size(), Eigen::Vector3d::Zero());
  each_scene(std::ssize(files), [&](std::int64_t i) {
    const at::NoGradGuard no_gradients;
    Random random(0, std::uint32_t(i));
    Example example;
    const Sample sample = read_sample(files[i]);
    example.draw(sample, true, random, network.lesson());
    if (example.pairs == 0) return;
    const auto [points_m, predicted, truth] = predict(network, example, sample);
    figures[i] = {(predicted - truth).slice(0, 0, 2 * example.pairs).abs().mean().item<double>(),
                  (predicted * truth < 0).slice(0, 2 * example.pairs).to(at::kFloat).mean().item<double>(), 1};
  });
  const auto sum = std::accumulate(figures.begin(), figures.end(), Eigen::Vector3d(0, 0, 0));
  return {network.lesson().occupancy ? 0 : sum[0] / sum[2], 100 * sum[1] / sum[2]};
}

class Training {
 public:
  Training(const Learner& network, const Path& samples, const TrainOptions& options)
      : options_(options),
        files_(sample_files(samples / "train", network.lesson())),
        clips_(list_samples(samples / "train", true)),
        network_(network),
        optimizer_(network_.parameters()),
        tensors_(network_.tensors()) {
    if (options.start_from) network_.load(TensorFile::read(*options.start_from / kGeoNetFile));
  }

  /// Returns the loss.
  double step(int number) {
    std::vector<std::vector<at::Tensor>> gradients(options_.batch);
    std::vector<double> losses(options_.batch);
    each_scene(options_.batch, [&](std::int64_t i) {
      Random random(options_.seed, std::uint32_t(std::int64_t{number} * options_.batch + i));
      Example example;
      const Sample sample = draw(example, random);
      const Answers answers = predict(network_, example, sample);
      const at::Tensor loss =
          network_.lesson().occupancy ? occupancy_loss(answers) : distance_loss(answers, example.pairs);
      gradients[i] = torch::autograd::grad({loss}, tensors_);
      losses[i] = loss.item<double>();
      // A scene with one camera has ten times the usual error; it must not have ten times the say.
      at::Tensor size = loss.detach() * 0;
      for (const at::Tensor& gradient : gradients[i]) size = size.hypot(gradient.norm());
      for (at::Tensor& gradient : gradients[i]) gradient.div_(size + 1e-9);
    });
    const double loss = std::reduce(losses.begin(), losses.end()) / options_.batch;
    if (!std::isfinite(loss)) throw Error("the loss is not finite at step {}; try a lower learning rate", number);
    parallel_for(std::ssize(tensors_), [&](std::int64_t t) {
      for (std::size_t i = 1; i < gradients.size(); ++i) gradients[0][t].add_(gradients[i][t]);
    });
    optimizer_.step(gradients[0], options_.rate_at(number), number);
    return loss;
  }

  void save(const Path& out, int step) const {
    TensorFile file;
    file.metadata = {{"format", kCheckpointFormat}, {"settings", settings()}};
    file.set<std::int32_t>("step", std::array{step});
    store(network_.parameters(), file);
    store(optimizer_.state(), file);
    file.write(out / kCheckpointFile);
    network_.save(out / kGeoNetFile);
  }

  /// Returns the steps already taken.
  int resume(const Path& out) const {
    if (!std::filesystem::exists(out / kCheckpointFile)) {
      if (!std::filesystem::exists(out / kGeoNetFile)) return 0;
      throw Error("{} holds weights that training would overwrite; choose another folder", out.string());
    }
    TensorFile file = TensorFile::read(out / kCheckpointFile);
    file.expect_format(kCheckpointFormat);
    if (file.metadata["settings"] != settings()) {
      throw Error("{} holds a run with {}, not {}; give those options to go on with it, or choose another folder",
                  out.string(), file.metadata["settings"], settings());
    }
    restore(network_.parameters(), file);
    restore(optimizer_.state(), file);
    network_.save(out / kGeoNetFile);
    return file.get<std::int32_t>("step").at(0);
  }

 private:
  std::string settings() const {
    return fmt::format("{} steps, batch {}, learning rate {}, seed {}{}", options_.steps, options_.batch,
                       options_.learning_rate, options_.seed,
                       network_.lesson().occupancy ? ", the paper's network" : "");
  }

  Sample draw(Example& example, Random& random) const {
    for (int attempt = 0; attempt < 100; ++attempt) {
      const bool clip = !clips_.empty() && random.chance(kExtraClipShare);
      Sample sample = read_sample(random.pick(clip ? clips_ : files_));
      example.draw(sample, false, random, network_.lesson());
      if (example.pairs > 0) return sample;
    }
    throw Error("the cameras see nothing in 100 samples in a row from {}", files_[0].parent_path().string());
  }

  TrainOptions options_;
  std::vector<Path> files_, clips_;
  const Learner& network_;
  Optimizer optimizer_;
  std::vector<at::Tensor> tensors_;
};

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
  Training training(network, samples, options);
  const std::vector<Path> unseen = sample_files(samples / "validation", network.lesson());
  int saved = training.resume(out);
  std::optional<Validation> validation;
  double loss = 0;
  for (int step = saved + 1; step <= options.steps; ++step) {
    loss += training.step(step);
    if (progress) progress(step, options.steps);
    if (step % options.checkpoint_steps != 0 && step != options.steps) continue;
    training.save(out, step);
    validation = examine(network, unseen);
    const int taken = step - std::exchange(saved, step);
    if (on_checkpoint) on_checkpoint({step, std::exchange(loss, 0) / taken, *validation});
  }
  return validation ? *validation : examine(network, unseen);
}

}  // namespace vrecon
