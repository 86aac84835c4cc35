#pragma once

#include <vrecon/specular/reconstruct.hpp>

#include "specular/scene.hpp"

namespace vrecon::specular {

/// All of reconstruct() that follows the making of the scene.
Result reconstruct_scene(Scene& scene, const Image<Vec3>& panorama, const Options& options, const Progress& progress);

}  // namespace vrecon::specular
