#pragma once

#include "specular/surface_fit.hpp"

namespace vrecon::specular {

/// Where a vertex would rather be, and which way it would face there.
struct VertexTarget {
  Vec3 normal = Vec3::Zero();
  float offset = 0;                            ///< Along the vertex's direction.
  float normal_weight = 0, offset_weight = 0;  ///< From 0 to 1.
};

/// Solves for the moves that grant most wishes, by reweighted least squares. A wish that its neighbours contradict
/// loses its weight. `anchors` are added as they are.
void fit_wishes(SurfaceFit& fit, const Mesh& mesh, std::span<const VertexTarget> wishes,
                std::span<const Anchor> anchors, const Stiffness& stiffness);

}  // namespace vrecon::specular
