#pragma once

#include <vrecon/camera/rig.hpp>

#include "core/random.hpp"

/// Placing simulated cameras around a scene.
namespace vrecon {

/// Throws unless a scene with these bounds can be in metres, and fit inside a ring of cameras.
void check_scene_size(const Box& box_m);

struct RingOptions {
  int cameras = 3;
  float radius_m = 2.2f;

  /// At 0 the ring is even and level. At 1 the cameras' angles, heights and distances vary as on a hurried set.
  float irregularity = 0.3f;

  /// The default has the size and focal length of an Azure Kinect's depth camera, and no distortion.
  Lens lens = {.width = 640, .height = 576, .fx = 504, .fy = 504, .cx = 319.5f, .cy = 287.5f};
};

/// Makes a rig whose cameras stand around `center_m` and look at it, with Y up.
Rig make_ring(const Vec3& center_m, const RingOptions& options, Random& random);

/// Moves each camera as a calibration error would, so that points near `subject_m` move by about `error_m`.
void miscalibrate(Rig& rig, const Vec3& subject_m, float error_m, Random& random);

}  // namespace vrecon
