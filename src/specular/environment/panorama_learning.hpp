#pragma once

#include "specular/refinement/photometry.hpp"

/// Learns the parts of the panorama that no photo's background shows, from the object's own reflections.
///
/// Many places on the object mirror the same direction, in many photos, and the errors of their normals are unrelated.
/// So the mean of what they show is a blurred but unbiased picture of that direction, even on the visual hull. The
/// solver fits the shape to this picture, which makes the next picture sharper, and so on in turn.
namespace vrecon::specular {

/// How sharp a panorama is learned. A rough mesh supports only a coarse one, which is also quicker to make.
enum class PanoramaDetail : std::uint8_t { kCoarse, kMiddle, kFine };

inline constexpr int kCoarseStitchedSide = 192;

/// Replaces an estimated panorama by one that merges the stitched backgrounds with these reflections. It does nothing
/// if there are none, as with a panorama that was given.
void learn_panorama(Environment& environment, std::span<const ReflectedLight> reflections, PanoramaDetail detail);

}  // namespace vrecon::specular
