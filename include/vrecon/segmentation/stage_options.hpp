#pragma once

#include <optional>
#include <vector>
#include <vrecon/core/image.hpp>

namespace vrecon {

struct StageOptions {
  std::optional<Box> bounds_m;  ///< In the rig's world. It takes the place of the space that the cameras share.
  std::vector<Image<std::uint16_t>> empty_room;  ///< Optional: a depth image for each camera; see steady_depth.
};

}  // namespace vrecon
