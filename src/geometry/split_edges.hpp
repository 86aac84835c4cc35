#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Returns the same surface with no edge longer than `longest_m`, by longest-edge bisection. Vertices at one place
/// become one, and unused ones go. Confidence is interpolated, and colours are dropped. Throws an Error if that would
/// take more than a few million faces.
Mesh split_long_edges(const Mesh& mesh, float longest_m);

}  // namespace vrecon
