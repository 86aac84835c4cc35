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

}  // namespace vrecon::specular
