#pragma once

#include <vrecon/depth/depth_map.hpp>

/// Checks that a rig's poses make its cameras' views fit together. If they do not, common mistakes in a rig are undone
/// one at a time, to find the one that explains it.
namespace vrecon {

/// What one frame says about the rig's poses.
struct Alignment {
  /// For each map, the median distance from its surface to the other cameras', where they see the same part.
  std::vector<std::optional<float>> disagreement_m;

  /// The cameras that saw enough of the subject to tell whether they fit. It is empty unless two or more did.
  std::vector<int> compared;

  /// A message that names a camera whose view does not fit the others', and the likely cause. It is empty if all fit.
  std::optional<std::string> misfit;
  int odd_camera = 0;  ///< If there is a misfit, this camera's view is the one that fits least.
};

/// Compares the views of one frame. The poses are taken from `rig`, which must be as the user gave it, so that a
/// message can speak of the user's own numbers. The maps' viewpoints may be in another frame.
Alignment check_alignment(std::span<const DepthMap> maps, const Rig& rig);

}  // namespace vrecon
