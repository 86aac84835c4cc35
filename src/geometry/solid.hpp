#pragma once

#include <functional>
#include <span>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Fills in the signed distance, negative inside, of points that lie close together. It need be right only within
/// `reach` of the surface; further away any value beyond `reach` will do. Several threads may call it at once.
using DistanceFunction = std::function<void(std::span<const Vec3> points, float reach, std::span<float> distances)>;

/// The closed surface of the part of a solid that lies in `box`. Unlike sample_field it assumes no scale.
Mesh mesh_solid(const Box& box, float voxel, const DistanceFunction& distance);

/// The surface of all that a closed mesh winds around. Where the mesh passes through itself, overlapping parts join
/// and parts turned inside out vanish.
Mesh resample_solid(const Mesh& mesh, float voxel);

/// Without cavities, and without parts of less than `least_share` of the whole volume.
Mesh large_parts(const Mesh& mesh, float least_share);

}  // namespace vrecon
