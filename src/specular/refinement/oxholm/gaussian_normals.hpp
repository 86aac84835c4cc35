#pragma once

#include "specular/refinement/vertex_targets.hpp"
#include "specular/rendering/mirror.hpp"

namespace vrecon::specular::oxholm {

/// Does what representative_normals() does, but without blurring, and with the energy
///
///     -log p(n) = sum over views i of |log(light in photo i) - log(light reflected about n)|^2 / (2 sigma^2)
///
/// which ignores inter-reflections. The supplement of Godard et al. does not give Oxholm and Nishino's likelihood, so
/// this Gaussian stands in for it.
std::vector<VertexTarget> gaussian_normals(const SolverState& state, const Mirror& mirror);

}  // namespace vrecon::specular::oxholm
