#pragma once

#include <vrecon/core/voxel_grid.hpp>
#include <vrecon/surface/device_mesh.hpp>

namespace vrecon {

/// The surface where the grid's values pass through 0, with shared vertices, none of them at the same place.
/// It is closed and manifold unless it meets a NaN, where it ends. Blocks of background are added to the grid where
/// the surface reaches them.
DeviceMesh extract_surface(VoxelGrid& grid);
inline Mesh marching_cubes(VoxelGrid& grid) { return extract_surface(grid).download(); }

}  // namespace vrecon
