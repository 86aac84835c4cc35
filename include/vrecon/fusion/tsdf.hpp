#pragma once

#include <vrecon/depth/depth_map.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

/// @file
/// Plain fusion of one moment's views into a truncated signed distance function, or TSDF (Curless and Levoy 1996). It
/// uses no network, so the surface is open wherever no camera measured it. Link vrecon::core.
///
///     VoxelGrid grid = fuse_tsdf(maps, 0.005f);
///     const Mesh mesh = marching_cubes(grid);

namespace vrecon {

/// The depth at a place between pixels, and how squarely the surface there faces the camera.
struct DepthReading {
  float depth_m = 0;     ///< 0 if the nearest pixel has no depth.
  float facing = 0;      ///< About the cosine of the angle of incidence.
  bool blended = false;  ///< Whether the four pixels around lie on one surface, and were interpolated.

  /// Reads the depth at `projected`, which is what Crop::locate gave. Beside an edge or a hole it takes the nearest
  /// pixel's depth, so that no depth is blended across those.
  VRECON_HOST_DEVICE DepthReading(const DepthView& view, const Vec3& projected) {
    constexpr float kEdgeM = 0.01f, kEdgePixels = 5;  // Four depths that span more than the sum straddle an edge.
    constexpr float kFacingAtEdge = 0.25f;            // The slope is unknown there, and is taken to be steep.

    if (projected.z() == 0) return;
    depth_m = view.depth_m(round_int(projected.x()), round_int(projected.y()));
    if (depth_m == 0) return;
    const int x = int(projected.x()), y = int(projected.y());
    const Eigen::Array4f around(view.depth_m(x, y), view.depth_m(x + 1, y), view.depth_m(x, y + 1),
                                view.depth_m(x + 1, y + 1));
    const float pixel_m = depth_m / view.crop.viewpoint.lens.fx;
    facing = kFacingAtEdge;
    if (around.maxCoeff() - around.minCoeff() > kEdgeM + kEdgePixels * pixel_m) return;

    const float right = projected.x() - float(x), down = projected.y() - float(y);
    const float top = around[0] + right * (around[1] - around[0]);
    const float bottom = around[2] + right * (around[3] - around[2]);
    const float slope_x = (around[1] + around[3] - around[0] - around[2]) / 2, slope_y = bottom - top;
    depth_m = top + down * slope_y;
    blended = true;
    facing = pixel_m / sqrtf(square(pixel_m) + square(slope_x) + square(slope_y));
  }
};

/// The kernel of fuse_tsdf(). It sets a voxel to the weighted mean of its truncated distances to each view's surface,
/// or to NaN if no view measured it. A view's weight is the squared cosine of its incidence.
struct IntegrateViews {
  DepthViews views;
  GridView grid;           ///< Its values are overwritten.
  float truncation_m = 0;  ///< Distances are cut off here, and a view has no say further behind its surface.

  /// Computes voxel i. The count starts after block 0, which stands for all missing blocks and stays as it is.
  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    // Far in front of its surface, a view says only that the voxel is empty, and not how far a surface is.
    constexpr float kFreeSpaceWeight = 0.05f;

    i += kBlockVoxels;
    const Vec3 point_m = grid.position_m(i / kBlockVoxels, int(i % kBlockVoxels));
    float sum_m = 0, total_weight = 0;
    for (int v = 0; v < views.count; ++v) {
      const Vec3 projected = views.all[v].crop.locate(point_m);
      const DepthReading reading(views.all[v], projected);
      const float psdf_m = reading.depth_m - projected.z();
      if (reading.depth_m == 0 || psdf_m < -truncation_m) continue;
      const float weight = psdf_m > 2 * truncation_m ? kFreeSpaceWeight : square(reading.facing);
      sum_m += weight * clamp(psdf_m * reading.facing, -truncation_m, truncation_m);
      total_weight += weight;
    }
    grid.values[i] = total_weight > 0 ? sum_m / total_weight : NAN;
  }
};

/// Empties `grid` and fuses the views of one moment into it, on their device. Only the blocks near what they measured
/// are filled, and the rest stays unknown. Distances are truncated at 15 mm or three voxels, whichever is more.
void fuse_tsdf(std::span<const DepthMap> maps, float voxel_m, VoxelGrid& grid);

/// Does the same into a new grid.
inline VoxelGrid fuse_tsdf(std::span<const DepthMap> maps, float voxel_m) {
  VoxelGrid grid;
  fuse_tsdf(maps, voxel_m, grid);
  return grid;
}

}  // namespace vrecon
