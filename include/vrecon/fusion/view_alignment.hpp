#pragma once

#include <vrecon/depth/depth_map.hpp>

/// @file
/// Real depth cameras disagree by 5 to 10 mm even when they are well calibrated: each has a bias that changes across
/// its image, and they expose at slightly different times. View alignment bends each view of a frame smoothly until
/// the views agree, so that faces do not get steps and thin parts are not carved away. Link vrecon::core.
///
///     const std::vector<DepthMap> aligned = align_views(fuse_window(current, {before}, {after}).maps);

namespace vrecon {

/// Returns the maps, each resampled as if its camera had measured the surface on which they all agree. Masks move with
/// the depth, and DepthMap::warp lets the photos follow. Maps from fuse_window() are also brought to one moment. The
/// images may grow by a border. A single view is returned as it is. The warps are found on the CPU, and applied on the
/// maps' device.
std::vector<DepthMap> align_views(std::vector<DepthMap> maps);

}  // namespace vrecon
