#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Removes the noise from the motion of consecutive tracked meshes, which have the same faces and a confidence.
///
/// It takes one gradient step on the sum of the vertices' squared jerks (third differences in time) along their
/// normals. That looks ahead as far as it looks back, so nothing lags, and it leaves any steady acceleration as it is.
/// Where the jerk around a vertex is larger than noise, the motion is real, and the step is shortened.
void steady_motion(std::span<Mesh> frames);

}  // namespace vrecon
