#include <vrecon/fusion/tsdf.hpp>

#include "core/launch.hpp"

namespace vrecon {

void fuse_tsdf(std::span<const DepthMap> maps, float voxel_m, VoxelGrid& grid) {
  grid.reset(voxel_m, NAN, maps.empty() ? Device::kCpu : maps[0].device());
  std::vector<Box> boxes_m;
  for (const DepthMap& map : maps) {
    const float reach_m = 1.5f * (voxel_m + map.pixel_m);
    for (const Vec3& point_m : measured_points(map, 2)) {
      boxes_m.emplace_back(point_m.array() - reach_m, point_m.array() + reach_m);
    }
  }
  grid.add(boxes_m);
  const float truncation_m = std::max(0.015f, 3 * voxel_m);  // Above the noise, and wide enough for marching cubes.
  launch(grid.device(), std::int64_t{grid.size() - 1} * kBlockVoxels,
         IntegrateViews{DepthViews(maps), grid.view(), truncation_m});
}

}  // namespace vrecon
