#pragma once

#include "specular/mirror.hpp"
#include "specular/vertex_targets.hpp"

/// The distribution over the normals of a vertex, after Godard, Hedman, Li and Brostow, "Multi-view Reconstruction of
/// Highly Specular Surfaces in Uncontrolled Environments" (3DV 2015). Up to a constant, the energy of a normal n is
///
///     -log p(n) = (nu + 3) / 2 * sum over views i of log(nu * sigma^2 + |t_i - e_i(n)|^2)
///
/// where t_i is the tone in photo i, and e_i(n) is the tone of the surroundings along that view's ray reflected about
/// n. This is a t-distribution, whose heavy tail lets a few views be wrong.
namespace vrecon::specular {

/// Returns what the paper calls the representative normal of each vertex. The log-density is evaluated on HEALPix
/// directions and blurred on the sphere by `blur_rad`, and choose_modes() then picks one of its modes.
std::vector<VertexTarget> representative_normals(const Scene& scene, const Mirror& mirror, float blur_rad);

}  // namespace vrecon::specular
