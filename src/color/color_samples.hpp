#pragma once

#include <vrecon/color/coloring.hpp>

namespace vrecon {

/// ColorSamples as kernels hold them.
struct ColorSamplesView {
  std::array<const ColorSample*, kMaxCameras> photos{};
  int count = 0;

  explicit ColorSamplesView(const ColorSamples& samples) {
    for (const Buffer<ColorSample>& photo : samples) photos.at(count++) = photo.data();
  }
};

/// Looks up each vertex in the photo of each camera that has both a photo and a map.
ColorSamples sample_photos(const DeviceMesh& mesh, const DeviceAdjacency& adjacency, float spacing_m, const Rig& rig,
                           std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos,
                           const ColoringOptions& options = {});

}  // namespace vrecon
