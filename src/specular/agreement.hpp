#pragma once

#include "specular/scene.hpp"

namespace vrecon::specular {

/// Throws an error that names the likely causes if ReflectionComparison::agreement is too low to trust the mesh.
/// `strictness` scales the threshold: it is 1 for a finished mesh, and less for one that cannot match as closely.
void check_agreement(const Scene& scene, float agreement, float strictness);

}  // namespace vrecon::specular
