#pragma once

#include <span>
#include <vrecon/camera/frame.hpp>

/// Poses from no first guess. Each function replaces the poses of a rig whose lenses are known, and throws an Error
/// that names a camera if it cannot.
namespace vrecon {

/// For each camera, the same points of a target in that camera's frame; none if it did not see the target.
using TargetSighting = std::vector<std::vector<Vec3>>;

/// From moments at which two or more cameras saw a target. Returns the worst camera's median gap.
float calibrate_from_target(Rig& rig, std::span<const TargetSighting> sightings);

/// From frames of one person who turns slowly in the middle; each camera must see the floor and the person's legs.
/// Returns the median gap between the cameras' surfaces.
float calibrate_from_person(Rig& rig, std::span<const FrameSet> frames);

/// Moves the world so that +Y is up and the floor is at y = 0, with the origin under the point that the cameras look at
/// and the first camera toward +Z. Returns false if no camera sees the floor; up is then a guess, and y = 0 that point.
bool stand_on_floor(Rig& rig, std::span<const FrameSet> frames);

}  // namespace vrecon
