#pragma once

#include "specular/mirror.hpp"

namespace vrecon::specular {

/// How a ray-traced picture of the mesh differs from the photos.
struct Rerendering {
  std::vector<float> errors;  ///< For each view, the mean difference from its photo on the object, in sRGB levels.

  /// Each row shows one view's photo, re-rendering and difference. The rows run from the best view to the worst.
  Image<Rgb> picture;
};

/// Renders the mesh as a mirror in every view, with the scene's calibration, so that a user can judge the result.
Rerendering rerender(const Scene& scene, const Mirror& mirror);

}  // namespace vrecon::specular
