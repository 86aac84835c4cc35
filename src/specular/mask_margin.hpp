#pragma once

#include "specular/scene.hpp"

namespace vrecon::specular {

/// Estimates by how many pixels the masks are too large (or, if negative, too small), from how far inside their
/// outlines the photos first differ from the background. The scene's tones must be up to date.
float measure_margin(const Scene& scene);

}  // namespace vrecon::specular
