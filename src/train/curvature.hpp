#pragma once

#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Cohen-Steiner and Morvan's discrete Gaussian curvature around each vertex: the sum of the angle defects of the
/// vertices that edges lead to within `radius_m` of it. Those on a border have no defect.
std::vector<float> gaussian_curvature(const Mesh& mesh, float radius_m);

/// Whether the vertex that each point lies beside is of high curvature, by Function4D's radius and threshold.
std::vector<bool> near_high_curvature(const Mesh& mesh, std::span<const Vec3> points_m);

}  // namespace vrecon
