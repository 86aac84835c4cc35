#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/disjoint_sets.hpp"

namespace vrecon {

DisjointSets connected_parts(const Mesh& mesh);

}  // namespace vrecon
