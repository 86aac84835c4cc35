#include "train/paper_module.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/grid_sampler.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <ATen/ops/zeros.h>

namespace vrecon {
namespace {

/// The operations that HrNet is built from, done by libtorch on all views at once.
struct TorchBackend {
  using Map = at::Tensor;
  const Layer* next;  ///< HrNet asks for the convolutions in the order in which their layers are stored.

  Map convolve(const Map& map, const Convolution& conv, const Map* addend) {
    const Layer& layer = *next++;
    // Weights are stored as rows x columns x inputs x outputs, and libtorch wants outputs x inputs x rows x columns.
    const at::Tensor weights = layer.weights.view({conv.side, conv.side, -1, conv.outputs}).permute({3, 2, 0, 1});
    at::Tensor sum = at::conv2d(map, weights, layer.bias, conv.stride, conv.side / 2);
    if (addend != nullptr) sum.add_(*addend);
    return conv.relu ? sum.relu_() : sum;
  }

  static Map add_enlarged(const Map& coarse, const Map& fine, bool relu) {
    at::Tensor sum = at::upsample_nearest2d(coarse, {fine.size(2), fine.size(3)}).add_(fine);
    return relu ? sum.relu_() : sum;
  }
};

}  // namespace

PaperModule::PaperModule(std::string format, std::uint32_t seed, Device device, int image_channels, int features)
    : Learner(std::move(format), seed, device), net_(*this, image_channels, features), features_(features) {}

Learner::Query PaperModule::encode_scene(const Example& example, const FrameSet& /*frame*/) const {
  const FramedViews views(example.observation);
  return encode(views, depth_images(views), kPointPsdf + 1);
}

at::Tensor PaperModule::depth_images(const FramedViews& views) const {
  constexpr int kSide = PaperShape::kImageSide;
  const at::Tensor images = at::zeros({views.count, kSide, kSide, kImageChannels}, torch_device(device()));
  for (int v = 0; v < views.count; ++v)
    launch(device(), kSide, kSide, DrawDepthImage{views.all[v], kImageChannels, images[v].data_ptr<float>()});
  return images;
}

Learner::Query PaperModule::encode(const FramedViews& views, const at::Tensor& images, int cues) const {
  // grid_sampler's codes for its interpolation and its padding.
  constexpr int kBilinear = 0, kRepeatBorder = 1;
  TorchBackend backend{net_.encoder.data()};
  const at::Tensor maps = HrNet(backend)(images.permute({0, 3, 1, 2}), features_);
  return [this, views, maps, cues](const Buffer<Vec3>& points_m) {
    const std::int64_t count = points_m.size(), rows = count * views.count;
    const at::Tensor projections = at::empty({count, views.count, 1, 2}, torch_device(device()));
    const at::Tensor point_cues = at::empty({rows, kChannelStep}, torch_device(device()));
    run(device(), count,
        LocatePoints{views, points_m.data(), projections.data_ptr<float>(), point_cues.data_ptr<float>()});
    point_cues.slice(1, cues).zero_();

    // There is one row for each point and view, with the views of a point together.
    const at::Tensor features =
        at::grid_sampler(maps, projections.transpose(0, 1), kBilinear, kRepeatBorder, /*align_corners=*/false)
            .permute({2, 0, 1, 3})
            .contiguous()
            .view({rows, features_});
    const at::Tensor from_cues = net_.from_cues(point_cues, /*relu=*/false);
    const at::Tensor hidden = net_.from_features(features, /*relu=*/true, /*addend=*/from_cues);
    const at::Tensor per_view = net_.view(hidden, /*relu=*/true);
    const at::Tensor merged = net_.merge(per_view.view({count, views.count, -1}).mean(1), /*relu=*/true);
    return net_.head(merged, /*relu=*/true).mv(net_.readout).mul(GeoNetShape::kOutputUnitM);
  };
}

}  // namespace vrecon
