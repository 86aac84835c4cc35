#pragma once

#include <functional>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon::specular {

/// Each method calls this after an iteration, with the mesh so far and the share of its work that is done, from 0 to 1.
using IterationCallback = std::function<void(const Mesh& mesh, float share_done)>;

}  // namespace vrecon::specular
