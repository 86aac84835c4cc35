#pragma once

#include <functional>
#include <vrecon/specular/reconstruct.hpp>

#include "specular/calibration.hpp"

/// The two ways from a visual hull to the object. Both take a calibrated scene, and a mesh with even edges.
namespace vrecon::specular {

/// Called after each iteration with the mesh so far, and the share of the work that is done.
using Watcher = std::function<void(const Mesh& mesh, float done)>;

/// The method of Godard et al.: a distribution over normals at each vertex, and a surface that explains their modes.
/// `method` is Method::kPaper, or one of their variants after Oxholm and Nishino.
Mesh refine_by_normals(Scene& scene, const Environment& environment, Mesh mesh, float edge, const Watcher& watcher,
                       Method method);

/// Searches depth and normal together, and finishes by Gauss-Newton on the photos, at half the edge length.
/// The scene's calibration and margin are refined along the way.
Mesh refine_by_photos(Scene& scene, const Environment& environment, Mesh mesh, float edge, const Watcher& watcher);

}  // namespace vrecon::specular
