#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Returns one moment of a dressed figure, 1.75 m tall, who marches, waves and bounces a ball. The mesh is closed and
/// coloured, with Y up. It is made from a distance function, and so needs no files.
Mesh make_puppet(float time_s);

}  // namespace vrecon
