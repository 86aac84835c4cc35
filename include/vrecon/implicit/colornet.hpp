#pragma once

#include <memory>
#include <vrecon/depth/depth_map.hpp>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/nn/weights.hpp>

namespace vrecon {

struct PhotoColors;

/// ColorNet is the trained network that colours a mesh. It decides, for each vertex, which photos' pixels to believe.
/// Link vrecon::implicit.
///
///     ColorNet().paint(mesh, intake.upright_rig(), maps, photos);
class ColorNet {
 public:
  /// Loads the network onto a device. Throws an Error if the weights are not ColorNet's.
  explicit ColorNet(const TensorFile& weights = load_weights(kColorNetFile), Device device = Device::kCpu);

  /// Sets the colours of a mesh whose vertices are evenly spaced, and which is in the same frame as `rig` and `maps`.
  /// `photos` has an image for each camera, which may be empty. Throws if no camera has both a photo and a map.
  void paint(Mesh& mesh, const Rig& rig, std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos) const;

  /// Returns a colour for each vertex from photos that are sampled already. This is the last step of paint(), and is
  /// for the library's own pipeline.
  Buffer<Rgb> infer(const PhotoColors& colors) const;

 private:
  struct Network;
  std::shared_ptr<const Network> network_;
};

}  // namespace vrecon
