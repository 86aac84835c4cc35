#pragma once

#include <vrecon/specular/views.hpp>

namespace vrecon::specular {

/// Corrects the cameras' poses from the masks alone, so that the outlines meet at the frontier points. Each camera may
/// rotate, and move toward or away from the object. Gauss-Newton minimises
///
///     sum over frontier points p of 4 log(1 + gap_p^2 / (4 sigma^2))  +  |x|^2 / kPriorDeviation^2
///
/// where x holds all the corrections, and sigma is a robust estimate of the gaps' standard deviation.
///
/// The poses stay as they were unless the corrections explain most of the gaps. Returns the root mean square of the
/// rotations that were applied, in radians.
float refine_poses(Views& views);

}  // namespace vrecon::specular
