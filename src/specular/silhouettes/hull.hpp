#pragma once

#include <vrecon/specular/views.hpp>

namespace vrecon::specular {

/// Moves the vertices that lie outside the visual hull onto it.
void keep_inside_hull(const Views& views, Mesh& mesh);

}  // namespace vrecon::specular
