#pragma once

#include <vrecon/specular/reconstruct.hpp>

#include "specular/scene.hpp"

namespace vrecon::specular {

/// Does what reconstruct() does, for a scene that the caller has made. Experiments use it to change the scene first,
/// for example to turn off Scene::inter_reflections.
Result reconstruct_scene(Scene& scene, const Image<Vec3>& panorama, const Options& options, const Progress& progress);

}  // namespace vrecon::specular
