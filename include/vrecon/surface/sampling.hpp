#pragma once

#include <vrecon/core/field.hpp>
#include <vrecon/core/voxel_grid.hpp>

namespace vrecon {

/// Fills `grid` with a field, coarse to fine: everywhere at about 2 cm, then only near the surface. Both ends of an
/// edge that the surface crosses get the field's own values; other voxels are interpolated.
/// Returns how many points the field was asked for.
std::int64_t sample_field(const Field& field, float voxel_m, VoxelGrid& grid);

}  // namespace vrecon
