#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/disjoint_sets.hpp"

namespace vrecon {

/// Returns the sets of vertices that faces join.
DisjointSets connected_parts(const Mesh& mesh);

}  // namespace vrecon
