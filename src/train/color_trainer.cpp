// ColorNet's training. It minimises the L1 error of the vertex colours,
//
//     mean over vertices and channels of |blend + correction - true colour|
//
// where the blend is the plain weighted mean of the photos, and the correction is the network's output.
#include <ATen/TensorOperators.h>
#include <torch/csrc/autograd/autograd.h>

#include <vrecon/core/parallel.hpp>
#include <vrecon/train/trainer.hpp>

#include "train/color_example.hpp"
#include "train/modules.hpp"
#include "train/optimizer.hpp"

namespace vrecon {
namespace {

constexpr int kBatchVertices = 2048;

/// Makes an example of each clip in a folder, and joins them into one.
ColorExample read_examples(const Path& folder, const std::optional<Path>& weights_folder, std::uint32_t seed) {
  const std::vector<Path> files = list_samples(folder, true);
  std::vector<ColorExample> parts(files.size());
  parallel_for(std::ssize(files), [&](std::int64_t i) {
    Random random(seed, std::uint32_t(i));
    parts[i] = ColorExample::make(read_sample(files[i]), weights_folder, random);
  });
  ColorExample all;
  for (const ColorExample& part : parts) {
    all.features.insert(all.features.end(), part.features.begin(), part.features.end());
    all.corrections.insert(all.corrections.end(), part.corrections.begin(), part.corrections.end());
  }
  if (all.corrections.empty()) {
    throw Error("{} has no usable clips; expected simulated samples of three frames, with colour", folder.string());
  }
  return all;
}

void draw_batch(const ColorExample& all, ColorExample& batch, Random& random) {
  constexpr std::int64_t kValues = ColorExample::kValuesPerVertex;
  batch.features.resize(kBatchVertices * kValues);
  batch.corrections.resize(kBatchVertices);
  for (std::int64_t i = 0; i < kBatchVertices; ++i) {
    const std::int64_t v = random.below(all.corrections.size());
    std::copy_n(&all.features[v * kValues], kValues, &batch.features[i * kValues]);
    batch.corrections[i] = all.corrections[v];
  }
}

at::Tensor true_corrections(const ColorExample& example, Device device) {
  return to_tensor({example.corrections[0].data(), 3 * example.corrections.size()}, device).view({-1, 3});
}

at::Tensor loss_of(const ColorNetModule& network, const ColorExample& example) {
  const at::Tensor features = to_tensor(example.features, network.device()).view({-1, kColorFeatures});
  return (network.corrections(features, ColorExample::kPhotos) - true_corrections(example, network.device()))
      .abs()
      .mean();
}

}  // namespace

ColorValidation train_colornet(const Path& samples, const Path& out, const TrainOptions& options,
                               const Progress& progress) {
  validate(options);
  if (std::filesystem::exists(out / kColorNetFile)) {
    throw Error("{} would be overwritten; choose another folder", (out / kColorNetFile).string());
  }
  const ColorNetModule network(options.seed, options.device);
  if (options.start_from) network.load(TensorFile::read(*options.start_from / kColorNetFile));
  const auto geonet_folder = std::filesystem::exists(out / kGeoNetFile) ? std::optional(out) : std::nullopt;
  const ColorExample unseen = read_examples(samples / "validation", geonet_folder, 0);
  const ColorExample all = read_examples(samples / "train", geonet_folder, options.seed);

  Optimizer optimizer(network.parameters());
  Random random(options.seed);
  ColorExample batch;
  for (int step = 1; step <= options.steps; ++step) {
    draw_batch(all, batch, random);
    optimizer.step(torch::autograd::grad({loss_of(network, batch)}, network.tensors()), options.rate_at(step), step);
    if (progress) progress(step, options.steps);
  }
  network.save(out / kColorNetFile);
  return {.blend_error = kColorUnit * true_corrections(unseen, Device::kCpu).abs().mean().item<double>(),
          .network_error = kColorUnit * loss_of(network, unseen).item<double>()};
}

}  // namespace vrecon
