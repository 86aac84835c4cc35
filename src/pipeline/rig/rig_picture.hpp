#pragma once

#include <vrecon/depth/depth_map.hpp>

namespace vrecon {

/// Draws the measured points, each camera's in its own colour: from the front, from the side, and in three level
/// slices.
Image<Rgb> draw_rig_picture(const Rig& rig, std::span<const DepthMap> maps);

}  // namespace vrecon
