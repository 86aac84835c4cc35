#include <ATen/core/grad_mode.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <vrecon/implicit/geonet.hpp>

#include "implicit/geonet_module.hpp"

namespace vrecon {
namespace {

constexpr float kOutputUnitM = 0.01f;
constexpr int kViewHidden = 48, kPooled = 32, kMerged = 64, kHead = 32;

struct LevelShape {
  int channels, before, after;
};
constexpr std::array<LevelShape, 4> kLevels = {{{kPooled, 0, 1}, {48, 2, 2}, {64, 1, 2}, {64, 2, 0}}};

}  // namespace

GeoNetModule::GeoNetModule(std::uint32_t seed) : Module("vrecon-geonet-1") {
  Random random(seed);
  const auto layer = [&](const std::string& name, const LayerShape& shape) { return add_layer(name, shape, random); };
  const auto view_layers = [&](const std::string& name) {
    return ViewLayers{layer(name + "0", {kPsdfFeatures, kViewHidden}),
                      layer(name + "1", {kViewHidden, 2 * kPooled, 1, 0.7f})};
  };
  cell_view_ = view_layers("cell_view");
  for (std::size_t depth = 0; depth < kLevels.size(); ++depth) {
    const auto [channels, before, after] = kLevels[depth];
    const std::string name = fmt::format("level{}.", depth);
    Level& level = levels_.emplace_back();
    for (int i = 0; i < before + after; ++i) {
      (i < before ? level.before : level.after)
          .push_back(layer(fmt::format("{}conv{}", name, i), {channels, channels, kNeighbours, 0.4f}));
    }
    if (depth + 1 == kLevels.size()) break;
    level.down = layer(name + "down", {8 * channels, kLevels[depth + 1].channels});
    level.up = layer(name + "up", {kLevels[depth + 1].channels, 8 * channels, 1, 0.4f});
  }
  cell_out_ = layer("cell_out", {kPooled, kMerged, 1, 0.4f});
  point_view_ = view_layers("point_view");
  merge_ = layer("merge", {kPooled, kMerged});
  head_ = layer("head", {kMerged, kHead});
  readout_ = add_vector("readout", kHead, 0, random);
  for (int i = 0; i < kHead; ++i) readout_.data_ptr<float>()[i] = i % 2 == 0 ? 0.1f : -0.1f;
}

at::Tensor GeoNetModule::pooled(const ViewLayers& layers, const Observation& observation,
                                std::span<const Vec3> points_m) {
  return pool_views(layers[1](layers[0](encode_points(observation, points_m), true), false), observation.view_count());
}

at::Tensor GeoNetModule::run_level(std::size_t depth, const CellSet& cells, at::Tensor features) const {
  const Level& level = levels_[depth];
  std::vector<int> table = cells.neighbours();
  const at::Tensor neighbours = at::from_blob(table.data(), {cells.size(), kNeighbours}, at::kInt).clone();
  for (const Layer& conv : level.before) features = conv(features, true, features, neighbours);
  if (depth + 1 == levels_.size()) return features;

  std::vector<std::int64_t> places;
  const CellSet coarse = cells.coarsen(places);
  const at::Tensor slots = at::from_blob(places.data(), {cells.size()}, at::kLong).clone();
  const std::int64_t channels = features.size(1);
  const at::Tensor octants = at::zeros({8 * coarse.size(), channels}).index_add_(0, slots, features);
  const at::Tensor context = run_level(depth + 1, coarse, level.down(octants.view({coarse.size(), -1}), true));
  features = level.up(context, false).view({-1, channels}).index_select(0, slots).add_(features);
  for (const Layer& conv : level.after) features = conv(features, true, features, neighbours);
  return features;
}

at::Tensor GeoNetModule::describe_cells(const Observation& observation) const {
  std::vector<Vec3> centers_m;
  centers_m.reserve(observation.cells().size());
  for (const Vec3i& cell : observation.cells().cells()) centers_m.emplace_back(cell_center_m(cell));
  return cell_out_(run_level(0, observation.cells(), pooled(cell_view_, observation, centers_m)), false);
}

at::Tensor GeoNetModule::distances_m(const Observation& observation, const at::Tensor& cell_features,
                                     std::span<const Vec3> points_m) const {
  const at::Tensor context = interpolate(cell_features, observation.cells(), points_m);
  const at::Tensor merged = merge_(pooled(point_view_, observation, points_m), true, context);
  return head_(merged, true).mv(readout_).mul(kOutputUnitM);
}

void GeoNetModule::decode(const Observation& observation, const at::Tensor& cell_features,
                          std::span<const Vec3> points_m, std::span<float> distances_m) const {
  constexpr std::int64_t kBatch = 48;
  struct alignas(64) Rows {
    std::array<float, kBatch * kMaxCameras * 2 * kPooled> values;
  };
  thread_local std::vector<Rows> scratch(2);
  float *a = scratch[0].values.data(), *b = scratch[1].values.data();
  const int views = observation.view_count();
  const auto readout = Eigen::Vector<float, kHead>::Map(readout_.const_data_ptr<float>());
  for (std::int64_t first = 0; first < std::ssize(points_m); first += kBatch) {
    const std::int64_t count = std::min(kBatch, std::ssize(points_m) - first);
    const Vec3* points = &points_m[first];
    apply(observation.encoder(points, a), 0, count);
    apply(point_view_[0].kernel(a, true, b), 0, count * views);
    apply(point_view_[1].kernel(b, false, a), 0, count * views);
    apply(PoolViews{a, views, kPooled, b}, 0, count);
    apply(Interpolate{cell_features.const_data_ptr<float>(), kMerged, observation.cells().lookup(), points, a}, 0,
          count);
    apply(merge_.kernel(b, true, a, a), 0, count);
    apply(head_.kernel(a, true, b), 0, count);
    for (std::int64_t i = 0; i < count; ++i) {
      distances_m[first + i] = kOutputUnitM * readout.dot(Eigen::Vector<float, kHead>::Map(b + i * kHead));
    }
  }
}

GeoNet::GeoNet(const TensorFile& weights) : module_(std::make_shared<GeoNetModule>()) { module_->load(weights); }

Field GeoNet::infer(const Observation& observation) const {
  const at::NoGradGuard no_gradients;
  const at::Tensor features = observation.cells().size() > 0 ? module_->describe_cells(observation) : at::Tensor();
  const auto evaluate = [network = module_, features, &observation](std::span<const Vec3> points_m,
                                                                    std::span<float> distances_m) {
    thread_local std::vector<Vec3> asked;
    thread_local std::vector<float> answers;
    asked.clear();
    const CellLookup cells = observation.cells().lookup();
    for (std::size_t i = 0; i < points_m.size(); ++i) {
      const bool open = cells.covers(points_m[i]);
      if (open) asked.push_back(points_m[i]);
      distances_m[i] = open ? 0 : kDistanceLimitM;
    }
    answers.resize(asked.size());
    network->decode(observation, features, asked, answers);
    auto answer = answers.begin();
    for (float& distance_m : distances_m) {
      if (distance_m == 0) distance_m = clamp(*answer++, -kDistanceLimitM, kDistanceLimitM);
    }
  };
  return {observation.cells().boxes_m(), evaluate};
}

}  // namespace vrecon
