#pragma once

#include <vrecon/specular/views.hpp>

namespace vrecon::specular {

/// Throws an Error unless it is a usable Hull::edge_length.
void check_edge_length(float edge_length);

/// Moves the vertices that lie outside the visual hull onto it.
void keep_inside_hull(const Views& views, Mesh& mesh);

}  // namespace vrecon::specular
