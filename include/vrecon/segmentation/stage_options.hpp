#pragma once

#include <optional>
#include <vector>
#include <vrecon/core/files.hpp>
#include <vrecon/core/image.hpp>
#include <vrecon/core/names.hpp>

namespace vrecon {

/// What is taken as the subject of frames that have no masks.
enum class Keep : std::uint8_t {
  /// People, and what they carry or throw. If nobody is in the whole take, the thing in the middle.
  kPeople,
  /// Whatever on the stage is not the floor, a wall, the ceiling or part of the empty room.
  kAll,
};

inline constexpr Names<Keep, 2> kKeepNames = {{{"people", Keep::kPeople}, {"all", Keep::kAll}}};

/// Says where to look for the subjects of frames that have no masks, and what for.
struct StageOptions {
  /// This box, in the rig's world, is the stage. Without it the stage is the space in front of all cameras.
  std::optional<Box> bounds_m;

  /// This is either empty, or has each camera's depth image of the room with nobody in it.
  std::vector<Image<std::uint16_t>> empty_room;

  Keep keep = Keep::kPeople;

  /// If this folder has weights for PersonNet, they replace those that come with vrecon.
  std::optional<Path> weights_folder;
};

}  // namespace vrecon
