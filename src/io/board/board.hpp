#pragma once

#include <vrecon/camera/frame.hpp>

namespace vrecon {

/// The ChArUco board that vrecon looks for: 6 x 4 squares with markers of DICT_4X4_50, and a white margin of half a
/// square. It may be printed at any size, since depth gives the scale.
Image<std::uint8_t> draw_board(int square_px = 400);

/// The board's 15 inner corners in the depth camera's frame, from where the photo shows them and the plane that the
/// depth gives; or none.
std::vector<Vec3> find_board(const View& view, const Camera& camera);

}  // namespace vrecon
