#pragma once

#include <vrecon/surface/glimpses.hpp>

namespace vrecon {

/// Evens out exposure and white balance: scales each photo's red, green and blue so that the photos agree where two see
/// the same surface. Returns these gains. They multiply to 1, so the result has the cameras' mean exposure.
std::vector<Vec3> balance_photos(Glimpses& glimpses);

using Blend = Buffer<Eigen::Vector4f>;  ///< Red, green, blue and 1.

/// Each vertex's colour as a weighted mean of the photos that see it, spread over the mesh to where none does.
Blend blend_photos(const Glimpses& glimpses, const Fans& fans);
Buffer<Rgb> round_colors(const Blend& blend);

}  // namespace vrecon
