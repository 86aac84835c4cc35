#pragma once

#include "specular/scene.hpp"
#include "specular/surface_fit.hpp"

namespace vrecon::specular {

/// By how many pixels the masks are too large: how far inside their outlines the developed photos first differ from the
/// background.
float measure_margin(const Scene& scene);

/// What the masks ask of a mesh whose edges are about `edge` long and whose vertices move along `directions`: that its
/// contours reach each outline, and that nothing stick out. Masks that disagree with each other get less weight.
/// However much the outlines wander, they weigh at least as much as if that were `most_noise` pixels.
std::vector<Anchor> contour_anchors(const Scene& scene, const Mesh& mesh, std::span<const Vec3> directions, float edge,
                                    float most_noise);

}  // namespace vrecon::specular
