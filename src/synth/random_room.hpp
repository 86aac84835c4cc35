#pragma once

#include "synth/postures.hpp"

namespace vrecon {

/// A furnished room with people in it: anything from a corridor to a hall. Y is up, and the floor is at y = 0.
struct RandomRoom {
  Box space_m;  ///< What the walls enclose.
  Mesh people, surroundings;
  std::vector<Box> people_m, furniture_m;  ///< A box around each.
};

/// Picks up to four of `candidates` for the room's people, and makes some of them children.
RandomRoom make_random_room(std::span<const PosedPerson> candidates, Random& random);

}  // namespace vrecon
