#include <vrecon/fusion/tsdf.hpp>

#include "core/launch.hpp"

namespace vrecon {

void fuse_tsdf(std::span<const DepthMap> maps, float voxel_m, VoxelGrid& grid) {
  constexpr int kAllocationStepPx = 2;      // Blocks are allocated around the points of every second row and column.
  constexpr float kAllocationReach = 1.5f;  // They reach this many times a voxel plus a pixel from each point.

  // The truncation must lie above the depth noise, and be wide enough for marching cubes.
  constexpr float kMinTruncationM = 0.015f, kTruncationVoxels = 3;

  grid.reset(voxel_m, NAN, maps.empty() ? Device::kCpu : maps[0].device());
  std::vector<Box> boxes_m;
  for (const DepthMap& map : maps) {
    const float reach_m = kAllocationReach * (voxel_m + map.pixel_m);
    for (const Vec3& point_m : measured_points(map, kAllocationStepPx)) {
      boxes_m.emplace_back(point_m.array() - reach_m, point_m.array() + reach_m);
    }
  }
  grid.add(boxes_m);
  launch(grid.device(), std::int64_t{grid.size() - 1} * kBlockVoxels,
         IntegrateViews{.views = DepthViews(maps),
                        .grid = grid.view(),
                        .truncation_m = std::max(kMinTruncationM, kTruncationVoxels * voxel_m)});
}

}  // namespace vrecon
