#pragma once

#include <vrecon/surface/glimpses.hpp>

namespace vrecon {

/// Evens out exposure and white balance: scales each photo's red, green and blue so that the photos agree where two see
/// the same surface. Returns these gains. They multiply to 1, so the result has the cameras' mean exposure.
std::vector<Vec3> balance_photos(Glimpses& glimpses);

/// Each vertex's colour as a weighted mean of the photos that see it, spread over the mesh to where none does.
std::vector<Vec3> blend_photos(const Glimpses& glimpses, const Adjacency& adjacency);

}  // namespace vrecon
