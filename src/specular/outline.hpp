#pragma once

#include <vrecon/core/image.hpp>

namespace vrecon::specular {

/// For each pixel of a mask whose values run from 0 to 1, its distance inside the outline; negative outside.
/// The steps of the mask's pixels are smoothed away. The image's border is not part of the outline.
Image<float> distance_inside(const Image<float>& coverage);

/// The places, about a pixel apart and in no order, where such a distance passes through 0.
std::vector<Vec2> trace_outline(const Image<float>& inside_px);

}  // namespace vrecon::specular
