#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros.h>

#include <vrecon/core/parallel.hpp>

#include "implicit/colornet_module.hpp"

namespace vrecon {
namespace {

constexpr int kWidth = 32, kContext = 16;
constexpr float kMostScore = 12;

}  // namespace

ColorNetModule::ColorNetModule(std::uint32_t seed) : Module("vrecon-colornet-1") {
  Random random(seed);
  view_ = add_layer("view", {kColorFeatures, kWidth}, random);
  attend_ = add_layer("attend", {kWidth, 2 * kContext, 1, 0.7f}, random);
  context_ = add_layer("context", {kContext, kWidth, 1, 0.7f}, random);
  sharp_score_ = add_vector("sharp_score", kWidth, 0.1f, random);
  soft_score_ = add_vector("soft_score", kWidth, 0.1f, random);
  fill_ = add_vector("fill", 3 * kContext, 0, random);
}

at::Tensor ColorNetModule::corrections(const at::Tensor& features, int photos) const {
  const at::Tensor own = view_(features, true);
  const at::Tensor context = pool_views(attend_(own, false), photos);
  const at::Tensor informed = (own.view({-1, photos, kWidth}) + context_(context, false).unsqueeze(1)).relu();
  const at::Tensor rows = features.view({-1, photos, kColorFeatures});
  at::Tensor sum = context.mm(fill_.view({kContext, 3})), total = at::zeros({1}) + 1;
  for (const auto& [score, first] : {std::pair{sharp_score_, kSharpColor}, {soft_score_, kSoftColor}}) {
    const at::Tensor weights =
        (informed.matmul(score).clamp_max(kMostScore).exp() * rows.select(2, kInPhoto)).unsqueeze(2);
    sum = sum + (weights * rows.slice(2, first, first + 3)).sum(1);
    total = total + weights.sum(1);
  }
  return sum / total;
}

void ColorNetModule::correct(const float* features, int photos, std::span<Vec3> corrections) const {
  using Row = Eigen::Vector<float, kWidth>;
  struct alignas(64) Rows {
    std::array<float, kMostVertices * kMaxCameras * kWidth> values;
  };
  thread_local std::vector<Rows> scratch(3);
  float *own = scratch[0].values.data(), *shared = scratch[1].values.data(), *context = scratch[2].values.data();
  const std::int64_t count = std::ssize(corrections);
  apply(view_.kernel(features, true, own), 0, count * photos);
  apply(attend_.kernel(own, false, shared), 0, count * photos);
  apply(PoolViews{shared, photos, kContext, context}, 0, count);
  apply(context_.kernel(context, false, shared), 0, count);

  const Row sharp_score = Row::Map(sharp_score_.const_data_ptr<float>());
  const Row soft_score = Row::Map(soft_score_.const_data_ptr<float>());
  const Eigen::Matrix<float, kContext, 3> fill =
      Eigen::Matrix<float, 3, kContext>::Map(fill_.const_data_ptr<float>()).transpose();
  Eigen::Array<float, 2, Eigen::Dynamic, 0, 2, kMostVertices * kMaxCameras> weights(2, count * photos);
  for (std::int64_t row = 0; row < weights.cols(); ++row) {
    const Row informed =
        (Row::Map(own + row * kWidth) + Row::Map(shared + int(row) / photos * std::ptrdiff_t{kWidth})).cwiseMax(0);
    weights.col(row) << informed.dot(sharp_score), informed.dot(soft_score);
  }
  weights = weights.min(kMostScore).max(-30).exp();
  for (std::int64_t v = 0; v < count; ++v) {
    Vec3 sum = fill.transpose().lazyProduct(Eigen::Vector<float, kContext>::Map(context + v * kContext));
    float total = 1;
    for (std::int64_t row = v * photos; row < (v + 1) * photos; ++row) {
      const float* seen = features + row * kColorFeatures;
      sum += weights(0, row) * Vec3::Map(seen + kSharpColor) + weights(1, row) * Vec3::Map(seen + kSoftColor);
      total += weights.col(row).sum() * seen[kInPhoto];
    }
    corrections[v] = sum / total;
  }
}

ColorNet::ColorNet(const TensorFile& weights) : module_(std::make_shared<ColorNetModule>()) { module_->load(weights); }

std::vector<Rgb> ColorNet::infer(const Glimpses& glimpses, std::span<const Vec3> blended) const {
  constexpr std::int64_t kBatch = ColorNetModule::kMostVertices;
  const EncodeGlimpses encoder(glimpses, blended);
  std::vector<Rgb> colors(blended.size());
  parallel_ranges(std::ssize(colors), kBatch, [&](std::int64_t begin, std::int64_t end) {
    thread_local std::vector<float> features(kBatch * kMaxCameras * kColorFeatures);
    std::array<Vec3, kBatch> corrections;
    for (std::int64_t v = begin; v < end; ++v)
      encoder.encode(v, &features[(v - begin) * encoder.count * kColorFeatures]);
    module_->correct(features.data(), encoder.count, std::span(corrections).first(end - begin));
    for (std::int64_t v = begin; v < end; ++v) colors[v] = to_rgb(blended[v] + kColorUnit * corrections[v - begin]);
  });
  return colors;
}

}  // namespace vrecon
