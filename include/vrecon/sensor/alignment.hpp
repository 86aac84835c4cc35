#pragma once

#include <vrecon/sensor/depth_map.hpp>

/// Checks that a rig's numbers fit what its cameras recorded.
namespace vrecon {

inline constexpr float kNearestSubjectM = 0.3f, kFarthestSubjectM = 10;

/// Says what is wrong if the view's depth cannot be a subject's: byte-swapped, or in another unit.
std::optional<std::string> implausible_depth(const View& view, const Camera& camera);

struct Alignment {
  /// For each map: the median distance from its surface to the other cameras', where they see the same part.
  std::vector<std::optional<float>> disagreement_m;

  std::vector<int> compared;  ///< The cameras that saw enough to tell whether they fit, if there are two or more.
  std::optional<std::string> misfit;  ///< Names a camera whose view does not fit the others', and the likely cause.
};

/// `rig` is as the user gave it; the maps' viewpoints may be in another frame.
Alignment check_alignment(std::span<const DepthMap> maps, const Rig& rig);

/// A map whose subject runs over the image's border into space that no other camera sees, or null.
const DepthMap* find_cut_off(std::span<const DepthMap> maps);

}  // namespace vrecon
