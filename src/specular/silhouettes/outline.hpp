#pragma once

#include <vrecon/core/image.hpp>

namespace vrecon::specular {

/// Returns each pixel's distance, in pixels, from the outline of a mask whose values run from 0 to 1. It is positive
/// inside. The staircase of the mask's pixels is smoothed away, and the image's border is not part of the outline.
Image<float> signed_distance_field(const Image<float>& coverage);

/// Returns the points at which such a field crosses 0. They are about a pixel apart, and are not ordered along the
/// outline.
std::vector<Vec2> trace_outline(const Image<float>& inside_px);

}  // namespace vrecon::specular
