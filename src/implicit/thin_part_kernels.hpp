#pragma once

#include <vrecon/implicit/thin_parts.hpp>

namespace vrecon {

/// Lowers the distances in one block of a grid to those of the balls.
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
