#pragma once

#include "implicit/paper_architecture.hpp"
#include "train/learner.hpp"

namespace vrecon {

/// GeoNet as Function4D configures it, written with libtorch: an HRNet encodes each view, and a decoder reads its
/// features where a point projects. Tests check that it gives the same results as GeoNet's inference.
class PaperModule : public Learner {
 public:
  explicit PaperModule(std::uint32_t seed = 0, Device device = Device::kCpu)
      : PaperModule(PaperShape::kFormat, seed, device, kImageChannels, PaperShape::kFeatures) {}

  Supervision supervision() const override { return {.occupancy = true}; }
  Query encode_scene(const Example& example, const FrameSet& frame) const override;

 protected:
  /// Makes a variant with other inputs or another number of features, as the experiments do.
  PaperModule(std::string format, std::uint32_t seed, Device device, int image_channels, int features);

  /// Returns the encoder's input, indexed by view, row, column and ImageChannel.
  at::Tensor depth_images(const FramedViews& views) const;

  /// Runs the encoder on images that are indexed in the same way. The decoder is told only the first `cues` of a
  /// point's PointCues.
  Query encode(const FramedViews& views, const at::Tensor& images, int cues) const;

 private:
  PaperLayers<Layer, at::Tensor> net_;
  int features_;
};

}  // namespace vrecon
