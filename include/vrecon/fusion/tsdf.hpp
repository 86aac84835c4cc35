#pragma once

#include <vrecon/depth/depth_map.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

/// Plain TSDF fusion of one moment's views. Link vrecon::core.
///
///     VoxelGrid grid;
///     fuse_tsdf(maps, 0.005f, grid);
///     const Mesh mesh = marching_cubes(grid);
namespace vrecon {

/// The depth at a place between pixels, and how squarely the surface there faces the camera.
struct DepthReading {
  float depth_m = 0;     ///< 0 if the nearest pixel has none.
  float facing = 0;      ///< About the cosine of incidence.
  bool blended = false;  ///< All four pixels around the place lie on one surface.

  /// `seen` is what Crop::locate gave. Depth is never blended across an edge or a hole.
  VRECON_HOST_DEVICE DepthReading(const DepthView& view, const Vec3& seen) {
    if (seen.z() == 0) return;
    depth_m = view.depth_m(round_int(seen.x()), round_int(seen.y()));
    if (depth_m == 0) return;
    const int x = int(seen.x()), y = int(seen.y());
    const Eigen::Array4f around(view.depth_m(x, y), view.depth_m(x + 1, y), view.depth_m(x, y + 1),
                                view.depth_m(x + 1, y + 1));
    const float pixel_m = depth_m / view.crop.viewpoint.lens.fx;
    facing = 0.25f;
    if (around.maxCoeff() - around.minCoeff() > 0.01f + 5 * pixel_m) return;
    const float right = seen.x() - float(x), down = seen.y() - float(y);
    const float top = around[0] + right * (around[1] - around[0]), bottom = around[2] + right * (around[3] - around[2]);
    const float slope_x = (around[1] + around[3] - around[0] - around[2]) / 2;
    depth_m = top + down * (bottom - top);
    blended = true;
    facing = pixel_m / sqrtf(square(pixel_m) + square(slope_x) + square(bottom - top));
  }
};

/// The weighted mean of a voxel's truncated distances to each view's surface; NaN if no view measured it.
struct IntegrateViews {
  DepthViews views;
  GridView grid;
  float truncation_m = 0;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    i += kBlockVoxels;  // Block 0 stays as it is.
    const Vec3 point_m = grid.position_m(i / kBlockVoxels, int(i % kBlockVoxels));
    float sum = 0, total = 0;
    for (int v = 0; v < views.count; ++v) {
      const Vec3 seen = views.all[v].crop.locate(point_m);
      const DepthReading reading(views.all[v], seen);
      const float ahead_m = reading.depth_m - seen.z();
      if (reading.depth_m == 0 || ahead_m < -truncation_m) continue;
      // Far in front, a view says only that the voxel is empty, not how far it is from a surface.
      const float weight = ahead_m > 2 * truncation_m ? 0.05f : square(reading.facing);
      sum += weight * clamp(ahead_m * reading.facing, -truncation_m, truncation_m);
      total += weight;
    }
    grid.values[i] = total > 0 ? sum / total : NAN;
  }
};

/// Fuses the views of one moment into `grid`, on their device, in the blocks near what they measured. The rest stays
/// unknown.
void fuse_tsdf(std::span<const DepthMap> maps, float voxel_m, VoxelGrid& grid);

}  // namespace vrecon
