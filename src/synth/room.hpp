#pragma once

#include <vrecon/camera/rig.hpp>
#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

namespace vrecon {

/// Makes a room around a subject who stands at `ground_m`. It has a floor, walls, a ceiling, a cupboard beyond the
/// cameras, and a table that hides some of the subject's legs from the first camera.
Mesh make_room(const Vec3& ground_m, const Rig& rig);

/// Makes the calibration board at the size of an A1 sheet, held near `middle_m` so that `camera` and the next see it.
Mesh hold_board(const Rig& rig, int camera, const Vec3& middle_m, Random& random);

/// Gives a camera an Azure Kinect's two lenses, in NFOV_UNBINNED and 720P or 1080P, and a serial number.
void make_kinect(Camera& camera, Random& random, bool full_hd = false);

}  // namespace vrecon
