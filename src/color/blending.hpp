#pragma once

#include "color/color_samples.hpp"

/// This is the plain way to colour a mesh, without a network: balance the photos, then blend them. ColorNet starts from
/// the result.
namespace vrecon {

/// Evens out exposure and white balance, by scaling each photo's red, green and blue so that the photos agree where two
/// see the same surface. For each channel, the logarithms g of the gains minimise
///
///     sum over pairs of photos (a, b) of  w_ab (g_b - g_a - r_ab)^2  +  prior * sum over photos a of g_a^2
///
/// where r_ab is a robust mean of log(colour in a / colour in b), and w_ab grows with the pair's overlap. Returns the
/// gains. They multiply to 1, so the result has the cameras' mean exposure.
Buffer<Vec3> balance_photos(ColorSamples& samples);

/// This holds a colour for each vertex, as red, green and blue from 0 to 255, followed by a 1.
using Blend = Buffer<Eigen::Vector4f>;

/// Gives each vertex the weighted mean of the photos that see it, and spreads that over the mesh to where none does.
Blend blend_photos(const ColorSamples& samples, const DeviceMesh& mesh, const DeviceAdjacency& adjacency);

/// Rounds a blend to 8 bits a channel.
Buffer<Rgb> round_colors(const Blend& blend);

/// This is all that the photos say about the colours of a mesh's vertices.
struct PhotoColors {
  ColorSamples samples;  ///< They are balanced already. There are none if no camera has both a photo and a map.
  Buffer<Vec3> gains;    ///< These are what balanced each photo.
  Blend blend;
};

/// Samples, balances and blends the photos. The arguments are those of sample_photos.
PhotoColors gather_colors(const DeviceMesh& mesh, const DeviceAdjacency& adjacency, float spacing_m, const Rig& rig,
                          std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos);

}  // namespace vrecon
