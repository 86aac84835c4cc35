#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Returns Cohen-Steiner and Morvan's discrete Gaussian curvature around each vertex. It is the sum of the angle
/// defects of all vertices that can be reached along edges without going further than `radius_m` from it. A vertex's
/// angle defect is 2 pi less the angles of the faces at it, or 0 on a border.
std::vector<float> gaussian_curvature(const Mesh& mesh, float radius_m);

/// Tells, for each point, whether the vertex beside it has a high curvature, by Function4D's radius and threshold.
std::vector<bool> near_high_curvature(const Mesh& mesh, std::span<const Vec3> points_m);

}  // namespace vrecon
