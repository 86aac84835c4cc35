#pragma once

#include <string>
#include <vrecon/specular/views.hpp>

/// Finds the masks that the others contradict. Right masks never uncover each other: every ray inside one outline meets
/// the object, and so passes through a point that lies inside all the other masks. A ray without such a point accuses
/// the few masks that leave out its best point. A mask that is too small, or in the wrong place, is accused by many
/// photos. One that is merely too large only accuses others, and does no harm.
namespace vrecon::specular {

/// Removes from the scene the photos whose masks are outvoted, and returns their names. Among them are those whose mask
/// is all black although they face the object.
std::vector<std::string> remove_outvoted_views(Views& views);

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
