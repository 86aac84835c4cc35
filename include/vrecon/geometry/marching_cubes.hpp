#pragma once

#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

namespace vrecon {

/// Returns the surface where the grid's values pass through 0, by marching cubes (Lorensen and Cline 1987). Faces share
/// their vertices, and no two vertices are at the same place. The mesh is closed and manifold, except that it ends
/// where it meets a NaN. Blocks of background are added to the grid where the surface reaches into them.
Mesh marching_cubes(VoxelGrid& grid);

}  // namespace vrecon
