#pragma once

#include <vrecon/depth/depth_map.hpp>

/// Checks that a camera shows a whole subject, at a depth that can be right.
namespace vrecon {

inline constexpr float kNearestSubjectM = 0.3f, kFarthestSubjectM = 10;

/// Says what is wrong if the view's depth cannot be a subject's: byte-swapped, or in another unit.
std::optional<std::string> implausible_depth(const View& view, const Camera& camera);

/// A map whose subject runs over the image's border into space that no other camera sees, or null.
const DepthMap* find_cut_off(std::span<const DepthMap> maps);

}  // namespace vrecon
