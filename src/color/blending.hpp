#pragma once

#include "color/color_samples.hpp"

/// The steps of gather_colors() after sampling.
namespace vrecon {

/// Evens out exposure and white balance, by scaling each photo's red, green and blue so that the photos agree where two
/// see the same surface. For each channel, the logarithms g of the gains minimise
///
///     sum over pairs of photos (a, b) of  w_ab (g_b - g_a - r_ab)^2  +  prior * sum over photos a of g_a^2
///
/// where r_ab is a robust mean of log(colour in a / colour in b), and w_ab grows with the pair's overlap. Returns the
/// gains. They multiply to 1, so the result has the cameras' mean exposure.
Buffer<Vec3> balance_photos(ColorSamples& samples);

/// Gives each vertex the weighted mean of the photos that see it, and spreads that over the mesh to where none does.
Blend blend_photos(const ColorSamples& samples, const DeviceMesh& mesh, const DeviceAdjacency& adjacency,
                   const ColoringOptions& options = {});

}  // namespace vrecon
