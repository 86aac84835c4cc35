#include "rivals.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "ifnet.hpp"
#include "train/paper_module.hpp"

namespace vrecon::experiments {
namespace {

constexpr int kSide = PaperShape::kImageSide;

/// Resamples the photos to the encoder's square images. Values run from -1 to 1 inside the masks, and are 0 outside.
at::Tensor color_images(const FramedViews& views, std::span<const DepthMap> maps, const FrameSet& frame) {
  const at::Tensor images = at::zeros({views.count, kSide, kSide, 3});
  auto* next = images.data_ptr<float>();
  for (int v = 0; v < views.count; ++v) {
    const View& view = frame.views[maps[v].camera];
    if (view.color.width != view.mask.width) throw Error("expected colour images that are registered to the depth");
    const Crop& crop = maps[v].crop;
    const float binning = float(view.color.width) / (crop.last_px.x() - crop.first_px.x());
    for (int row = 0; row < kSide; ++row) {
      for (int column = 0; column < kSide; ++column, next += 3) {
        const Vec2 photo_px = binning * (views.all[v].pixel_at(column, row) - crop.first_px);
        const int x = floor_int(photo_px.x()), y = floor_int(photo_px.y());
        if (!view.mask.contains(x, y) || view.mask(x, y) == 0) continue;
        Vec3::Map(next) = to_vec(view.color(x, y)).array() / 127.5f - 1;
      }
    }
  }
  return images;
}

/// Forgets the empty space in front of the subject, so that only the silhouette says where space is empty.
void keep_silhouette_only(DepthMap& map) {
  std::ranges::replace_if(map.free_m.pixels, [](float free_m) { return free_m < kFar; }, 0);
}

/// The paper's GeoNet with a decoder that is told a point's depth but not its PSDF.
class WithoutPsdf : public PaperModule {
 public:
  struct Inputs {
    int depth_channels = 0;  ///< The encoder gets the first so many ImageChannels.
    bool color = false;      ///< The encoder also gets red, green and blue.
    int features = PaperShape::kFeatures;
  };

  WithoutPsdf(const std::string& name, const Inputs& inputs)
      : PaperModule("experiment-" + name, /*seed=*/1, Device::kCpu, inputs.depth_channels + (inputs.color ? 3 : 0),
                    inputs.features),
        inputs_(inputs) {}

  /// A network without depth is asked about the whole visual hull, and not only what depth leaves of it.
  Supervision supervision() const override {
    if (inputs_.depth_channels > kHasDepth) return PaperModule::supervision();
    return {.occupancy = true, .alter = keep_silhouette_only};
  }

  Query encode_scene(const Example& example, const FrameSet& frame) const override {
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
  if (name == "depth-only") return without_psdf({.depth_channels = kImageChannels});
  if (name == "rgbd") return without_psdf({.depth_channels = kImageChannels, .color = true});
  if (name == "pifu") return without_psdf({.depth_channels = kInMask + 1, .color = true, .features = 256});
  if (name == "ifnet") return std::make_unique<IfNet>();
  throw Error("there is no network \"{}\"; expected depth-only, rgbd, pifu or ifnet", name);
}

}  // namespace vrecon::experiments
