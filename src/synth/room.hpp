#pragma once

#include <vrecon/camera/rig.hpp>
#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

namespace vrecon {

/// A floor at the height of `ground_m`, walls, a ceiling, a cupboard beyond the cameras, and a table between them that
/// hides some of the subject's legs from the first one.
Mesh make_room(const Vec3& ground_m, const Rig& rig);

/// The calibration board at the size of an A1 sheet, held near `middle_m` so that this camera and the next see it.
Mesh hold_board(const Rig& rig, int camera, const Vec3& middle_m, Random& random);

/// Gives a camera an Azure Kinect's two lenses, in NFOV_UNBINNED and 720P, and a serial number.
void make_kinect(Camera& camera, Random& random);

}  // namespace vrecon
