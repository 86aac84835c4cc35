#pragma once

#include "implicit/paper_architecture.hpp"
#include "train/learner.hpp"

namespace vrecon {

/// GeoNet as Function4D configures it, in libtorch's terms. The tests hold it equal to what GeoNet infers.
class PaperModule : public Learner {
 public:
  explicit PaperModule(std::uint32_t seed = 0, Device device = Device::kCpu)
      : PaperModule(PaperShape::kFormat, seed, device, kImageChannels, PaperShape::kFeatures) {}

  Supervision lesson() const override { return {.occupancy = true}; }
  Query look(const Example& example, const FrameSet& frame) const override;

 protected:
  PaperModule(std::string format, std::uint32_t seed, Device device, int image_channels, int features);

  /// By view, row, column and ImageChannel.
  at::Tensor depth_images(const FramedViews& views) const;

  /// From images in that order, and the first `cues` PointCues.
  Query encode(const FramedViews& views, const at::Tensor& images, int cues) const;

 private:
  PaperLayers<Layer, at::Tensor> net_;
  int features_;
};

}  // namespace vrecon
