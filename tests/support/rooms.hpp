#pragma once

#include "support/scenes.hpp"

/// A doll's room, for the tests of segmentation and calibration.
namespace vrecon::test {

inline constexpr float kFloorM = -0.3f;

/// Returns a doll that stands on the floor, with a ball in the air beside it.
Shape performer(float turn_rad);

/// Returns a post that hides part of the doll from the first camera.
Shape stool();

/// Returns a square floor that reaches this far to each side of the origin.
Mesh floor_mesh(float height_m, float reach_m);

/// Returns cameras that look down a little, as on tripods.
Rig raised_ring(int cameras);

/// Records the depth of the subject, the stool and the floor, without masks or photos.
FrameSet record_room(const Shape& subject, const Rig& rig);

/// Returns the largest distance by which a camera of `found` misplaces the doll, once the first cameras coincide.
float pose_error_m(const Rig& found, const Rig& truth);

}  // namespace vrecon::test
