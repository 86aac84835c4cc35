#pragma once

#include <span>
#include <vrecon/camera/frame.hpp>

/// Extrinsic calibration without a first guess. The rig's lenses must be known. Each function replaces the rig's poses,
/// and throws an Error that names a camera if it cannot.
namespace vrecon {

/// What the cameras saw of a target, such as a board's corners, at one moment. Each camera has a list of the same
/// points, in the same order and in its own frame. The list is empty if the camera did not see the target.
using TargetDetection = std::vector<std::vector<Vec3>>;

/// Calibrates from moments at which two or more cameras saw a target. The first camera's frame becomes the world.
/// Returns the median distance, in metres, between the worst camera's points and the other cameras'.
float calibrate_from_target(Rig& rig, std::span<const TargetDetection> detections);

/// Calibrates from frames of one person who turns slowly in the middle. Each camera must see the floor and the person's
/// legs. Returns the median distance, in metres, between the worst camera's surface and the other cameras'.
float calibrate_from_person(Rig& rig, std::span<const FrameSet> frames);

/// Moves the world so that +Y is up and the floor is at y = 0, with the origin under the point that the cameras look at
/// and the first camera toward +Z. Returns false if no camera sees the floor. Up is then a guess, and the origin is the
/// point that the cameras look at.
bool stand_on_floor(Rig& rig, std::span<const FrameSet> frames);

}  // namespace vrecon
