#pragma once

#include <vrecon/depth/depth_map.hpp>

namespace vrecon {

/// Returns the points, in the world, of every `step`th measured pixel in every `step`th row of a view's mask. It leaves
/// out pixels at an edge, which may be flying.
std::vector<Vec3> solid_points(const View& view, const Camera& camera, int step);

/// Where furniture stands between a camera and what other cameras measured of a subject, that camera cannot tell what
/// is there. Returns the frame, without photos, with those pixels made part of the masks, emptied of depth and marked
/// as hidden; or nothing if there are none.
std::optional<FrameSet> mark_occlusions(const FrameSet& frame, const Rig& rig);

/// Marks a frame's occlusions, and then prepares its views on the CPU.
std::vector<DepthMap> prepare_with_occlusions(const FrameSet& frame, const Rig& rig);

}  // namespace vrecon
