#pragma once

#include <vrecon/core/files.hpp>

#include "segmentation/level_view.hpp"

namespace vrecon {

inline constexpr int kRoomViewSidePx = 112;
inline constexpr std::string_view kRoomViewsPrefix = "rooms";

/// What PersonNet learns from: a view of a simulated room, and where the people in it are.
struct RoomView {
  Image<std::uint16_t> depth_mm;
  Image<std::int8_t> is_subject;  ///< 1 on people and what they carry, and otherwise 0.
  Vec2 center_px = Vec2::Zero();  ///< With `up`, as in a LevelView.
  Vec3 up = -Vec3::UnitY();
};

void write_room_views(const Path& file, std::span<const RoomView> views);

std::vector<RoomView> read_room_views(const Path& folder);

}  // namespace vrecon
