#pragma once

#include "color/color_samples.hpp"

namespace vrecon {

/// Evens out exposure and white balance: scales each photo's red, green and blue so that the photos agree where two see
/// the same surface. Returns these gains. They multiply to 1, so the result has the cameras' mean exposure.
std::vector<Vec3> balance_photos(ColorSamples& glimpses);

using Blend = Buffer<Eigen::Vector4f>;  ///< Red, green, blue and 1.

/// Each vertex's colour as a weighted mean of the photos that see it, spread over the mesh to where none does.
Blend blend_photos(const ColorSamples& glimpses, const DeviceAdjacency& fans);
Buffer<Rgb> round_colors(const Blend& blend);

/// What the photos say about the colours of a mesh's vertices.
struct PhotoColors {
  ColorSamples samples;     ///< They are balanced already. There are none if no camera has both a photo and a map.
  std::vector<Vec3> gains;  ///< These are what balanced each photo.
  Blend blend;
};

/// Samples, balances and blends the photos. The arguments are those of sample_photos.
PhotoColors gather_colors(const DeviceMesh& mesh, const DeviceAdjacency& adjacency, float spacing_m, const Rig& rig,
                          std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos);

}  // namespace vrecon
