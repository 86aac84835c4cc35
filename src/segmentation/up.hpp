#pragma once

#include <vrecon/camera/frame.hpp>

#include "segmentation/person_net.hpp"

namespace vrecon {

/// Returns which way is up in the world of a rig that does not say. PersonNet tells from the people and the room
/// whether the cameras hang upside down or lie on their sides. The floor, or else the walls, then give the exact
/// direction.
Vec3 find_up(const Rig& rig, std::span<const FrameSet> frames, const PersonNet& network);

}  // namespace vrecon
