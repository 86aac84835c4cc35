#pragma once

#include <vrecon/specular/radiometry.hpp>

/// @file
/// Ray-traces a mesh of the scene as a mirror in its environment. Link vrecon::specular.
namespace vrecon::specular {

/// Returns what a camera of the world sees on the object, in the panorama's linear light. All around it is black.
Image<Vec3> render(const Model& model, const Mesh& mesh, const PosedCamera& camera);

struct Rerendering {
  std::vector<float> errors;  ///< For each view, the mean difference from its photo on the object, in sRGB levels.
  /// Rows of photo, rendering and difference, for the best view, two middling ones and the worst.
  Image<Rgb> picture;
};

/// Renders every view with its own gain, and compares it with its photo.
Rerendering rerender(const Model& model, const Mesh& mesh);

}  // namespace vrecon::specular
