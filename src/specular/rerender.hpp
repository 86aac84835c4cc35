#pragma once

#include "specular/mirror.hpp"

namespace vrecon::specular {

struct Rerendering {
  std::vector<float> errors;  ///< For each view, the mean difference from its photo on the object, in sRGB levels.
  Image<Rgb> picture;         ///< Rows of photo, re-rendering and difference, from the best view to the worst.
};

Rerendering rerender(const Scene& scene, const Environment& environment, const Mirror& mirror);

}  // namespace vrecon::specular
