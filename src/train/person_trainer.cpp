#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/cpu/Utils.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <torch/csrc/autograd/autograd.h>

#include <vrecon/core/parallel.hpp>
#include <vrecon/train/trainer.hpp>

#include "samples/room_views.hpp"
#include "segmentation/person_net.hpp"
#include "train/checkpoint.hpp"
#include "train/person_module.hpp"

namespace vrecon {
namespace {

constexpr const char* kPersonCheckpointFile = "personnet-checkpoint.safetensors";
constexpr const char* kPersonCheckpointFormat = "vrecon-personnet-checkpoint-1";
constexpr int kBatchViews = 16;
constexpr std::int64_t kSide = kRoomViewSidePx, kPixels = kSide * kSide, kTurns = 4;

struct Batch {
  std::vector<float> features = std::vector<float>(kBatchViews * kPixels * kPersonFeatures);
  std::vector<float> labels = std::vector<float>(kBatchViews * kPixels);
  std::vector<float> weights = std::vector<float>(kBatchViews * kPixels);  ///< 0 where there is no depth.

  /// For each view, 1 at its number of quarter turns. All are 0 if the view is told where up is.
  std::vector<float> turns = std::vector<float>(kBatchViews * kTurns);
};

/// Puts a view into the batch: mirrored, scaled and, if `may_turn`, sometimes turned and with up kept from it.
void add_view(Batch& batch, std::int64_t index, const RoomView& view, bool may_turn, Random& random) {
  constexpr float kTurnedShare = 0.16f, kUsualDepthM = 2.5f;
  constexpr float kSubjectWeight = 2;  // Losing part of a person is worse than keeping part of a chair.
  const bool is_mirrored = random.chance(0.5f), is_blind = may_turn && random.chance(kTurnedShare);
  const int turns = is_blind ? random.below(kTurns) : 0;
  const float unit_m = 0.001f * random.uniform(0.9f, 1.1f);
  const auto move = [&](Vec2 pixel) {
    if (is_mirrored) pixel.x() = kSide - 1 - pixel.x();
    for (int turn = 0; turn < turns; ++turn) pixel = Vec2(kSide - 1 - pixel.y(), pixel.x());  // Clockwise.
    return pixel;
  };
  LevelView level{.depth_m = {kSide, kSide}, .center_px = move(view.center_px)};
  if (!is_blind) level.up = view.up.cwiseProduct(Vec3(is_mirrored ? -1 : 1, 1, 1));
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const Eigen::Vector2i to = move({float(x), float(y)}).cast<int>();
      const std::int64_t at = index * kPixels + to.y() * kSide + to.x();
      const float z = level.depth_m(to.x(), to.y()) = unit_m * float(view.depth_mm(x, y));
      const bool is_subject = view.is_subject(x, y) != 0;
      batch.labels[at] = float(is_subject);
      // A far pixel stands for more of a surface than a near one.
      const float weight = clamp(z / kUsualDepthM, 0.4f, 1.6f) * (is_subject ? kSubjectWeight : 1);
      batch.weights[at] = z > 0 && turns == 0 ? weight : 0;
    }
  }
  for (int turn = 0; turn < kTurns; ++turn) batch.turns[index * kTurns + turn] = float(is_blind && turn == turns);
  constexpr std::int64_t kValues = kPixels * kPersonFeatures;
  encode_person_features(level, std::span(batch.features).subspan(index * kValues, kValues));
}

at::Tensor features_of(const Batch& batch, Device device) {
  return to_tensor(batch.features, device).view({kBatchViews, kSide, kSide, kPersonFeatures});
}

at::Tensor loss_of(const PersonNetModule& network, const Batch& batch) {
  constexpr double kTurnWeight = 0.15;
  const Device device = network.device();
  const auto [log_odds, turn_scores] = network.forward(features_of(batch, device), true);
  const at::Tensor person_loss = at::binary_cross_entropy_with_logits(
      log_odds.flatten(), to_tensor(batch.labels, device), to_tensor(batch.weights, device));
  const at::Tensor turns = to_tensor(batch.turns, device).view({kBatchViews, kTurns});
  const at::Tensor turn_loss = -(turn_scores.mean({2, 3}).log_softmax(1) * turns).sum() / kBatchViews;
  return person_loss + kTurnWeight * turn_loss;
}

PersonValidation validate_on(const PersonNetModule& network, std::span<const RoomView> views) {
  const at::NoGradGuard no_gradients;
  double subject = 0, lost = 0, stray = 0;
  Batch batch;
  Random random(0);
  for (std::size_t first = 0; first < views.size(); first += kBatchViews) {
    for (int i = 0; i < kBatchViews; ++i) add_view(batch, i, views[(first + i) % views.size()], false, random);
    const at::Tensor log_odds = network.forward(features_of(batch, network.device()), true).first.cpu().contiguous();
    const float* found = log_odds.data_ptr<float>();
    for (std::size_t i = 0; i < batch.labels.size(); ++i) {
      if (batch.weights[i] == 0) continue;
      subject += batch.labels[i];
      lost += double(batch.labels[i] != 0 && found[i] <= 0);
      stray += double(batch.labels[i] == 0 && found[i] > 0);
    }
  }
  return {100 * lost / std::max(subject, 1.0), 100 * stray / std::max(subject - lost + stray, 1.0)};
}

}  // namespace

PersonNetModule::PersonNetModule(std::uint32_t seed, Device device)
    : Module(PersonNetLayers<Layer>::kFormat, seed, device), layers_(*this) {}

std::pair<at::Tensor, at::Tensor> PersonNetModule::forward(const at::Tensor& features, bool rough) const {
  const at::ScalarType type = rough && at::cpu::is_avx512_bf16_supported() ? at::kBFloat16 : at::kFloat;
  const auto apply = [&](const Layer& layer, const at::Tensor& input, bool relu, const at::Tensor* addend) {
    const std::int64_t inputs = input.size(1), side = std::llround(std::sqrt(layer.weights.size(0) / inputs));
    const at::Tensor kernel = layer.weights.view({side, side, inputs, -1})
                                  .permute({3, 2, 0, 1})
                                  .to(type)
                                  .contiguous(at::MemoryFormat::ChannelsLast);
    const std::int64_t stride = side == 2 ? 2 : 1, padding = side == 3 ? 1 : 0;
    at::Tensor output =
        at::conv2d(input, kernel, layer.bias.to(type), at::IntArrayRef(stride), at::IntArrayRef(padding));
    if (addend != nullptr) output.add_(*addend);
    return relu ? output.relu_() : output;
  };
  const auto enlarge = [](const at::Tensor& coarse, const at::Tensor& fine) {
    return at::upsample_nearest2d(coarse, at::IntArrayRef{fine.size(2), fine.size(3)}).add_(fine).relu_();
  };
  const auto [log_odds, turn_scores] = layers_.forward(features.to(type).permute({0, 3, 1, 2}), apply, enlarge);
  return {log_odds.squeeze(1).to(at::kFloat), turn_scores.to(at::kFloat)};
}

PersonValidation train_personnet(const Path& samples, const Path& out, const TrainOptions& options,
                                 const std::function<void(int, double, const PersonValidation&)>& on_checkpoint,
                                 const Progress& progress) {
  validate(options);
  const PersonNetModule network(options.seed, options.device);
  const CheckpointFiles files{.state = out / kPersonCheckpointFile,
                              .weights = out / kPersonNetFile,
                              .format = kPersonCheckpointFormat,
                              .settings = fmt::format("{} steps, learning rate {}, seed {}", options.steps,
                                                      options.learning_rate, options.seed)};
  const std::vector<RoomView> unseen = read_room_views(samples / "validation"),
                              views = read_room_views(samples / "train");
  Batch batch;
  const auto take_step = [&](Optimizer& optimizer, int step) {
    parallel_for(kBatchViews, [&](std::int64_t i) {
      Random random(options.seed, std::uint32_t(kBatchViews * step + i));
      add_view(batch, i, random.pick(views), true, random);
    });
    const at::Tensor loss = loss_of(network, batch);
    optimizer.step(torch::autograd::grad({loss}, network.tensors()), options.rate_at(step), step);
    return loss.item<double>();
  };
  const auto on_saved = [&](int step, double loss) {
    if (on_checkpoint) on_checkpoint(step, loss, validate_on(network, unseen));
  };
  train_with_checkpoints(network, files, options, take_step, on_saved, progress);
  return validate_on(network, unseen);
}

}  // namespace vrecon
