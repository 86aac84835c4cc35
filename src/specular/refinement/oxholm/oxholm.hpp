#pragma once

#include "specular/refinement/vertex_targets.hpp"
#include "specular/rendering/mirror.hpp"

/// The steps by which the variants after Oxholm and Nishino (CVPR 2014) differ from Method::kPaper. The supplement of
/// Godard et al. compares itself with those variants, and they exist for that comparison only.
namespace vrecon::specular::oxholm {

/// Does what representative_normals() does, but without blurring, and with the energy
///
///     -log p(n) = sum over views i of |log(light in photo i) - log(light reflected about n)|^2 / (2 sigma^2)
///
/// which ignores inter-reflections. The supplement does not give Oxholm and Nishino's likelihood, so this Gaussian
/// stands in for it.
std::vector<VertexTarget> gaussian_normals(const SolverState& state, const Mirror& mirror);

enum class Motion : std::uint8_t {
  kAlongNormals,  ///< Each vertex moves only along its target's normal.
  kFree,
};

/// Moves the vertices, none further than `max_move`, by one Gauss-Newton step on
///
///     sum over edges e of ((e . n_e)^2 + w^2 (|e| - L)^2)  +  sum over faces f of w^2 (area_f - A)^2 / L^2
///
/// where n_e is the mean target normal of the edge's ends, A is the faces' mean area, and L is the side of an
/// equilateral triangle of that area. The supplement does not give Oxholm and Nishino's priors, so the two terms with
/// the weight w stand in for them.
///
/// Nothing there holds the mesh's position, so its bounds are then given the centre and the diagonal of `box`.
void fit_with_priors(Mesh& mesh, std::span<const VertexTarget> targets, Motion motion, float max_move, const Box& box);

}  // namespace vrecon::specular::oxholm
