#pragma once

#include <vrecon/camera/frame.hpp>

#include "core/random.hpp"

namespace vrecon {

/// What a real time-of-flight camera's own processing does to depth, beyond the noise that the simulator adds. Its
/// masks come from the photos and stay sharp, so GeoNet has to learn where they know better than the depth.
struct DepthFaults {
  float blur_m = 0;        ///< Depth is averaged over this radius, even across edges, which flattens rims and noses.
  float thinnest_m = 0;    ///< A thinner part takes the depth of what is behind it, or has none.
  float hair_noise_m = 0;  ///< The top of the subject is this lumpy, and lies a little too deep.
  float hair_length_m = 0;

  static DepthFaults random(Random& random);

  void apply(View& view, const Camera& camera, Random& random) const;
};

}  // namespace vrecon
