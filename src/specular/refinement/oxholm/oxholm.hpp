#pragma once

#include "specular/refinement/normal_refinement.hpp"

/// The three variants after Oxholm and Nishino (CVPR 2014) that the supplement of Godard et al. compares itself with.
/// They exist for that comparison only, and this header is the only way into their folder. Each replaces more of
/// Method::kPaper than the one before:
///
/// - kOxholm1 replaces the likelihood of a normal (gaussian_normals.hpp).
/// - kOxholm2 also replaces the surface fit (prior_fit.hpp), and rescales the mesh in place of remeshing it.
/// - kOxholm3 also lets the vertices move in any direction.
namespace vrecon::specular::oxholm {

NormalSteps replace_steps(NormalSteps paper, Method variant, const Mesh& hull, float edge_length);

}  // namespace vrecon::specular::oxholm
