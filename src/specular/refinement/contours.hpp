#pragma once

#include <vrecon/specular/table.hpp>

#include "specular/refinement/surface_fit.hpp"

namespace vrecon::specular {

/// Returns the silhouette constraints for a SurfaceFit: in each view the mesh's contour should reach the mask's
/// outline, and nothing should stick out of it or into the table. The vertices move along `directions`.
///
/// The weights fall as the masks disagree more with the mesh, but never below those for a disagreement of `max_noise`
/// scene units. A low value therefore holds the mesh firmly even to noisy outlines.
std::vector<VertexConstraint> contour_constraints(const Views& views, const std::optional<Table>& table,
                                                  const Mesh& mesh, std::span<const Vec3> directions, float edge_length,
                                                  float max_noise);

}  // namespace vrecon::specular
