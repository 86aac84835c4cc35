#pragma once

#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

namespace vrecon {

/// The surface where the grid's values pass through 0, with shared vertices, none of them at the same place.
/// It is closed and manifold unless it meets a NaN, where it ends. Blocks of background are added to the grid where
/// the surface reaches them.
Mesh marching_cubes(VoxelGrid& grid);

}  // namespace vrecon
