#pragma once

#include <vrecon/depth/depth_map.hpp>

/// Checks that a rig's poses make its cameras' views fit together.
namespace vrecon {

struct Alignment {
  /// For each map: the median distance from its surface to the other cameras', where they see the same part.
  std::vector<std::optional<float>> disagreement_m;

  std::vector<int> compared;  ///< The cameras that saw enough to tell whether they fit, if there are two or more.
  std::optional<std::string> misfit;  ///< Names a camera whose view does not fit the others', and the likely cause.
};

/// `rig` is as the user gave it; the maps' viewpoints may be in another frame.
Alignment check_alignment(std::span<const DepthMap> maps, const Rig& rig);

}  // namespace vrecon
