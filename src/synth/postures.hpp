#pragma once

#include "synth/cast.hpp"

namespace vrecon {

enum class Posture : std::uint8_t {
  kMoving,  ///< A moment of one of the cast's motions.
  kStanding,
  kSeated,
  kOnFloor,  ///< Sitting or kneeling there.
  kLying,    ///< Along z.
};

/// A person who holds still, on y = 0 with the hips over the origin. Those who stand or sit face +Z.
struct PosedPerson {
  Mesh mesh;  ///< Includes whatever the person carries.
  Posture posture = Posture::kStanding;
  float seat_m = 0;  ///< The height of the seat that a seated person needs.
};

/// Returns a random person as people are in rooms. Motion capture has little of standing about, sitting or lying down.
/// Unless `is_detailed`, the mesh has few faces.
PosedPerson pose_person(const Cast& cast, Split split, Random& random, bool is_detailed = false);

}  // namespace vrecon
