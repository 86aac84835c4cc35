#pragma once

#include <vrecon/depth/depth_map.hpp>
#include <vrecon/geometry/field.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

/// Fingers and other parts under 3 cm wide, where GeoNet has lost them.
///
/// A real camera's depth on such a part is off by more than the part's width, so the views contradict each other and
/// the network sees nothing there. The mask, though, is sharp. So the part is modelled as a generalised cylinder: a row
/// of balls that fills its outline in one view, at the depth that the view measured along it.
namespace vrecon {

struct Ball {
  Vec3 center_m;
  float radius_m = 0;

  VRECON_HOST_DEVICE float distance_m(const Vec3& point_m) const { return (point_m - center_m).norm() - radius_m; }
};

/// Returns the balls of the thin parts that the masks show and the field lacks. A part is left out if it has no depth,
/// if it does not touch the field's solid, or where another camera saw through it. The maps must be on the CPU.
std::vector<Ball> find_lost_thin_parts(std::span<const DepthMap> maps, const Field& field);

/// Joins the balls to the solid in a grid.
void add_balls(std::span<const Ball> balls, VoxelGrid& grid);

/// This kernel lowers the distances in one block of a grid to those of the balls.
struct AddBalls {
  GridView grid;
  const Ball* balls = nullptr;
  int ball_count = 0;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t block = i + 1;  // Block 0 stands for empty space, and must stay so.
    const Vec3 middle_m = 0.5f * (grid.position_m(block, 0) + grid.position_m(block, kBlockVoxels - 1));
    for (int b = 0; b < ball_count; ++b) {
      if (balls[b].distance_m(middle_m) > kBlockSide * grid.voxel_m) continue;
      for (int v = 0; v < kBlockVoxels; ++v)
        grid[block][v] = fminf(grid[block][v], balls[b].distance_m(grid.position_m(block, v)));
    }
  }
};

}  // namespace vrecon
