#include "rivals.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "ifnet.hpp"
#include "train/paper_module.hpp"

namespace vrecon::experiments {
namespace {

constexpr int kSide = PaperShape::kImageSide;

/// The photos in the encoder's squares, from -1 to 1 inside the masks.
at::Tensor color_images(const FramedViews& views, std::span<const DepthMap> maps, const FrameSet& frame) {
  const at::Tensor images = at::zeros({views.count, kSide, kSide, 3});
  auto* next = images.data_ptr<float>();
  for (int v = 0; v < views.count; ++v) {
    const View& view = frame.views[maps[v].camera];
    if (view.color.width != view.mask.width) throw Error("expected colour images that are registered to the depth");
    const Crop& crop = maps[v].crop;
    const float binning = float(view.color.width) / (crop.last_px.x() - crop.first_px.x());
    for (int i = 0; i < kSide * kSide; ++i, next += 3) {
      const Vec2 place = binning * (views.all[v].pixel_at(i % kSide, i / kSide) - crop.first_px);
      const int x = floor_int(place.x()), y = floor_int(place.y());
      if (view.mask.contains(x, y) && view.mask(x, y) != 0)
        Vec3::Map(next) = to_vec(view.color(x, y)).array() / 127.5f - 1;
    }
  }
  return images;
}

/// The paper's GeoNet, told a point's depth but not its PSDF.
class WithoutPsdf : public PaperModule {
 public:
  struct Inputs {
    int depth_channels = 0;  ///< The first so many ImageChannels.
    bool color = false;
    int features = PaperShape::kFeatures;
  };

  WithoutPsdf(const std::string& name, const Inputs& inputs)
      : PaperModule("experiment-" + name, 1, Device::kCpu, inputs.depth_channels + (inputs.color ? 3 : 0),
                    inputs.features),
        inputs_(inputs) {}

  /// A network without depth is asked about the whole visual hull, and not only what depth leaves of it.
  Supervision lesson() const override {
    if (inputs_.depth_channels > kHasDepth) return PaperModule::lesson();
    return {true,
            [](DepthMap& map) { std::ranges::replace_if(map.free_m.pixels, [](float m) { return m < kFar; }, 0); }};
  }

  Query look(const Example& example, const FrameSet& frame) const override {
    const FramedViews views(example.observation);
    at::Tensor images = depth_images(views).slice(3, 0, inputs_.depth_channels);
    if (inputs_.color) images = at::cat({images, color_images(views, example.maps, frame)}, 3);
    return encode(views, images, kPointPsdf);
  }

 private:
  Inputs inputs_;
};

}  // namespace

std::unique_ptr<Learner> make_rival(std::string_view name) {
  const auto without_psdf = [&](const WithoutPsdf::Inputs& inputs) {
    return std::make_unique<WithoutPsdf>(std::string(name), inputs);
  };
  if (name == "depth-only") return without_psdf({kImageChannels, false});
  if (name == "rgbd") return without_psdf({kImageChannels, true});
  if (name == "pifu") return without_psdf({kInMask + 1, true, 256});
  if (name == "ifnet") return std::make_unique<IfNet>();
  throw Error("there is no network \"{}\"; expected depth-only, rgbd, pifu or ifnet", name);
}

}  // namespace vrecon::experiments
