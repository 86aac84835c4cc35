#include "train/modules.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>

namespace vrecon {

GeoNetModule::GeoNetModule(std::uint32_t seed, Device device)
    : Learner(GeoNetShape::kFormat, seed, device), net_(*this) {
  const at::NoGradGuard no_gradients;
  // The readout starts with alternating signs, so that the rectified features can give distances of either sign.
  net_.readout.fill_(0.1);
  net_.readout.view({-1, 2}).select(1, 1).neg_();
}

Learner::Query GeoNetModule::encode_scene(const Example& example, const FrameSet& /*frame*/) const {
  return [this, &example, features = describe_cells(example.observation)](const Buffer<Vec3>& points_m) {
    return distances_m(example.observation, features, points_m);
  };
}

at::Tensor GeoNetModule::pooled_features(const std::array<Layer, 2>& layers, const Observation& observation,
                                         const Buffer<Vec3>& points_m) const {
  const at::Tensor hidden = layers[0](encode_points(observation, points_m), /*relu=*/true);
  return pool_views(device(), layers[1](hidden, /*relu=*/false), observation.view_count());
}

at::Tensor GeoNetModule::run_level(std::size_t depth, const CellSet& cells, at::Tensor features) const {
  const auto& level = net_.levels[depth];
  const at::Tensor neighbours = to_tensor(cells.neighbours()).view({-1, kNeighbours});
  for (const Layer& conv : level.before) features = conv(features, /*relu=*/true, /*addend=*/features, neighbours);
  if (depth + 1 == net_.levels.size()) return features;

  // Going down, each cell is put into its slot among the eight octants of a coarse cell. Going up, it is read from
  // there.
  const CellSet coarse = cells.coarsen();
  const at::Tensor slots = to_tensor(cells.slots_in(coarse)).to(at::kLong);
  const std::int64_t channels = features.size(1);
  const at::Tensor octants =
      at::zeros({8 * coarse.size(), channels}, features.options()).index_add_(0, slots, features);
  const at::Tensor coarse_features = level.down(octants.view({coarse.size(), -1}), /*relu=*/true);
  const at::Tensor context = run_level(depth + 1, coarse, coarse_features);
  features = level.up(context, /*relu=*/false).view({-1, channels}).index_select(0, slots).add_(features);
  for (const Layer& conv : level.after) features = conv(features, /*relu=*/true, /*addend=*/features, neighbours);
  return features;
}

at::Tensor GeoNetModule::describe_cells(const Observation& observation) const {
  const CellSet& cells = CellSet::of(observation);
  const at::Tensor input = pooled_features(net_.cell_view, observation, cells.centers_m());
  return net_.cell_out(run_level(0, cells, input), /*relu=*/false);
}

at::Tensor GeoNetModule::distances_m(const Observation& observation, const at::Tensor& cell_features,
                                     const Buffer<Vec3>& points_m) const {
  const at::Tensor context = interpolate(cell_features, CellSet::of(observation), points_m);
  const at::Tensor own = pooled_features(net_.point_view, observation, points_m);
  const at::Tensor merged = net_.merge(own, /*relu=*/true, /*addend=*/context);
  return net_.head(merged, /*relu=*/true).mv(net_.readout).mul(GeoNetShape::kOutputUnitM);
}

ColorNetModule::ColorNetModule(std::uint32_t seed, Device device)
    : Module(ColorNetShape::kFormat, seed, device), net_(*this) {}

at::Tensor ColorNetModule::corrections(const at::Tensor& features, int photos) const {
  // Each photo's features are informed by what all photos of the vertex say together.
  const at::Tensor own = net_.view(features, /*relu=*/true);
  const at::Tensor pooled = pool_views(device(), net_.attend(own, /*relu=*/false), photos);
  const at::Tensor informed =
      (own.view({-1, photos, ColorNetShape::kWidth}) + net_.context(pooled, /*relu=*/false).unsqueeze(1)).relu();

  // The result is a softmax-weighted mean of each photo's sharp and soft colour, and of a guess whose weight is 1.
  const at::Tensor rows = features.view({-1, photos, kColorFeatures});
  at::Tensor sum = pooled.mm(net_.fill.view({ColorNetShape::kContext, 3}));
  at::Tensor total = at::zeros({1}, features.options()) + 1;
  for (const auto& [score, first_channel] : {std::pair{net_.sharp_score, kSharpColor}, {net_.soft_score, kSoftColor}}) {
    const at::Tensor weights =
        (informed.matmul(score).clamp_max(ColorNetShape::kMostScore).exp() * rows.select(2, kInPhoto)).unsqueeze(2);
    sum = sum + (weights * rows.slice(2, first_channel, first_channel + 3)).sum(1);
    total = total + weights.sum(1);
  }
  return sum / total;
}

}  // namespace vrecon
