#pragma once

#include <memory>
#include <vrecon/color/coloring.hpp>
#include <vrecon/nn/weights.hpp>

namespace vrecon {

/// The trained network that colours a mesh. It decides, for each vertex, which photos' pixels to believe. Link
/// vrecon::implicit.
///
///     ColorNet().paint(mesh, intake.upright_rig(), maps, photos);
class ColorNet {
 public:
  /// Loads the network onto a device. Throws an Error if the weights are not ColorNet's.
  explicit ColorNet(const TensorFile& weights = load_weights(kColorNetFile), Device device = Device::kCpu);

  /// Sets the colours of a mesh whose vertices are evenly spaced, and which is in the same frame as `rig` and `maps`.
  /// `photos` has an image for each camera, which may be empty. Throws if no camera has both a photo and a map.
  void paint(Mesh& mesh, const Rig& rig, std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos) const;

  /// Returns a colour for each vertex from what gather_colors() found, which must not be empty.
  Buffer<Rgb> infer(const PhotoColors& colors) const;

 private:
  struct Network;
  std::shared_ptr<const Network> network_;
};

}  // namespace vrecon
