#pragma once

#include <vrecon/depth/depth_map.hpp>

/// Checks that a camera shows a whole subject, at a depth that can be right.
namespace vrecon {

/// A subject whose median depth is outside this range is taken as a sign of a wrong depth unit.
inline constexpr float kNearestSubjectM = 0.3f, kFarthestSubjectM = 10;

/// Returns a message if the view's depth cannot be a subject's, because its bytes are swapped or its unit is wrong.
std::optional<std::string> implausible_depth(const View& view, const Camera& camera);

/// Returns a map whose subject runs over the image's border into space that no other camera sees, or null if there is
/// none. The maps must be on the CPU.
const DepthMap* find_cut_off(std::span<const DepthMap> maps);

}  // namespace vrecon
