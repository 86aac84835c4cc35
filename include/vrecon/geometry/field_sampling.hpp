#pragma once

#include <vrecon/geometry/field.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

namespace vrecon {

/// The field at points that lie on its device.
Buffer<float> evaluate(const Field& field, const Buffer<Vec3>& points_m);

enum class Precision : std::uint8_t {
  kExact,        ///< Both ends of an edge that the surface crosses get the field's own values.
  kApproximate,  ///< One end may stay interpolated, where that proved good at the other. It asks for a quarter fewer.
};

/// Fills `grid`, on the field's device, coarse to fine: everywhere at about 2 cm, then only near the surface. Other
/// voxels are interpolated. Returns how many points the field was asked for.
std::int64_t sample_field(const Field& field, float voxel_m, VoxelGrid& grid, Precision precision = Precision::kExact);

}  // namespace vrecon
