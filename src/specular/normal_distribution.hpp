#pragma once

#include "specular/mirror.hpp"
#include "specular/vertex_targets.hpp"

namespace vrecon::specular {

/// The representative normal of each vertex, as Godard et al. find it: a t-distribution scores HEALPix directions in
/// every view, the log-density is blurred on the sphere by `blur_rad`, and of its modes each vertex takes the one that
/// best suits its own density and its neighbours' choices.
std::vector<VertexTarget> representative_normals(const Scene& scene, const Environment& environment,
                                                 const Mirror& mirror, float blur_rad);

}  // namespace vrecon::specular
