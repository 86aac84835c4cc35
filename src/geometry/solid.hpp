#pragma once

#include <functional>
#include <span>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// A function that writes the signed distance, negative inside, of points that lie close together. It need be right
/// only within `reach` of the surface; further away any value of the right sign beyond `reach` will do. Several threads
/// may call it at once.
using BoundedDistanceFunction =
    std::function<void(std::span<const Vec3> points, float reach, std::span<float> distances)>;

/// Returns the closed surface of the part of a solid that lies in `box`. Unlike sample_field() it works in any unit.
Mesh mesh_solid(const Box& box, float voxel, const BoundedDistanceFunction& distance);

/// Remeshes a closed mesh through a voxel grid, as the surface of all space with a positive winding number. Where the
/// mesh passes through itself, overlapping parts join and parts that are inside out vanish.
Mesh resample_solid(const Mesh& mesh, float voxel);

/// Returns a closed mesh without its cavities, and without the parts that hold less than `least_share` of its volume.
Mesh large_parts(const Mesh& mesh, float least_share);

}  // namespace vrecon
