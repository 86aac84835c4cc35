#pragma once

#include <vrecon/core/settings.hpp>
#include <vrecon/depth/depth_map.hpp>
#include <vrecon/geometry/field.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

/// @file
/// Fingers and other thin parts, where a field has lost them. Link vrecon::implicit.
///
/// A real camera's depth on such a part is off by more than the part's width, so the views contradict each other and
/// the network sees nothing there. The mask, though, is sharp. So the part is modelled as a generalised cylinder: a row
/// of balls that fills its outline in one view, at the depth that the view measured along it.
namespace vrecon {

struct ThinPartOptions {
  float max_width_m = 0.03f;    ///< With 0, no part is restored.
  float depth_error_m = 0.03f;  ///< The depth that is measured on a thin part may be this far off.
  /// The depth is a median over this distance to each side along the part. A lost part also takes this much of what it
  /// grows from, so that the two join.
  float along_part_m = 0.018f;
  float least_measured_share = 0.2f;  ///< Of the pixels for that median.
  int least_lost_balls = 3;           ///< Fewer in a row are a ragged outline.

  Settings settings() {
    return {{"max_width_m", &max_width_m, 0, 0.1},
            {"depth_error_m", &depth_error_m, 0, 0.2},
            {"along_part_m", &along_part_m, 0.001, 0.2},
            {"least_measured_share", &least_measured_share, 0.01, 1},
            {"least_lost_balls", &least_lost_balls, 1, 1000}};
  }
};

struct Ball {
  Vec3 center_m;
  float radius_m = 0;

  VRECON_HOST_DEVICE float distance_m(const Vec3& point_m) const { return (point_m - center_m).norm() - radius_m; }
};

/// Returns the balls of the thin parts that the masks show and the field lacks. A part is left out if it has no depth,
/// if it does not touch the field's solid, or where another camera saw through it.
std::vector<Ball> find_lost_thin_parts(std::span<const DepthMap> maps, const Field& field,
                                       const ThinPartOptions& options = {});

/// Returns the grid with the balls joined to its solid.
VoxelGrid add_balls(VoxelGrid grid, std::span<const Ball> balls);

}  // namespace vrecon
