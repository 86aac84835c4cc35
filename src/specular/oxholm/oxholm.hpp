#pragma once

#include <vrecon/specular/reconstruct.hpp>

#include "specular/iteration_callback.hpp"
#include "specular/scene.hpp"

/// The three variants after Oxholm and Nishino (CVPR 2014) that the supplement of Godard et al. compares itself with.
/// They exist for that comparison only, and this header is the only way into their folder. Each replaces more of
/// Method::kPaper than the one before:
///
/// - kOxholm1 replaces the likelihood of a normal (gaussian_normals.hpp).
/// - kOxholm2 also replaces the surface fit (prior_fit.hpp), and rescales the mesh in place of remeshing it.
/// - kOxholm3 also lets the vertices move in any direction.
namespace vrecon::specular::oxholm {

/// Does what refine_by_normals() does, by one of those three methods.
Mesh refine(Method variant, Scene& scene, Mesh mesh, float edge_length, const IterationCallback& on_iteration);

}  // namespace vrecon::specular::oxholm
