#pragma once

#include <vrecon/geometry/field.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

namespace vrecon {

/// Returns the field's signed distance at each point. The points must lie on the field's device, as the result does.
Buffer<float> evaluate(const Field& field, const Buffer<Vec3>& points_m);

/// How closely sample_field() follows the field near its surface.
enum class Precision : std::uint8_t {
  /// Both ends of every voxel edge that the surface crosses get the field's own values.
  kExact,

  /// One end may keep its interpolated value, if interpolation proved good at the other end. This needs about a
  /// quarter fewer evaluations.
  kApproximate,
};

/// Fills `grid` with the field's distances, on the field's device. It works from coarse to fine: it evaluates the field
/// everywhere at a spacing of about 2 cm, and then only near the surface. The other voxels are interpolated. Returns
/// the number of points at which the field was evaluated.
std::int64_t sample_field(const Field& field, float voxel_m, VoxelGrid& grid, Precision precision = Precision::kExact);

/// Does the same into a new grid.
inline VoxelGrid sample_field(const Field& field, float voxel_m, Precision precision = Precision::kExact) {
  VoxelGrid grid;
  sample_field(field, voxel_m, grid, precision);
  return grid;
}

}  // namespace vrecon
