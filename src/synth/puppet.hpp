#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// A dressed figure, 1.75 m tall, who marches, waves and bounces a ball. It needs no files. Y is up.
Mesh make_puppet(float time_s);

}  // namespace vrecon
