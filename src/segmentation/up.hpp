#pragma once

#include <vrecon/camera/frame.hpp>

#include "segmentation/person_net.hpp"

namespace vrecon {

/// Returns which way is up in the world of a rig that does not say. PersonNet tells from the people and the room
/// whether the cameras hang upside down or lie on their sides. The floor, or else the walls, then give the exact
/// direction.
Vec3 find_up(const Rig& rig, std::span<const FrameSet> frames, const PersonNet& network);

/// Gives the rig an up in that way, if it has none.
inline void ensure_up(Rig& rig, std::span<const FrameSet> frames, const std::optional<Path>& weights_folder = {}) {
  if (!rig.up) rig.up = find_up(rig, frames, PersonNet(load_weights(kPersonNetFile, weights_folder)));
}

}  // namespace vrecon
