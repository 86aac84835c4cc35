#pragma once

#include <vrecon/camera/frame.hpp>

namespace vrecon {

/// Draws the ChArUco board that vrecon looks for: 6 x 4 squares with markers of DICT_4X4_50, and a white margin of half
/// a square. It may be printed at any size, since depth gives the scale.
Image<std::uint8_t> draw_board(int square_px = 400);

/// Returns the board's 15 inner corners in the depth camera's frame, or none if the view does not show it well.
///
/// The photo gives a ray for each corner that it shows, and the depth gives the board's plane. A similarity transform
/// is fitted to the points where the rays meet the plane, and that places the hidden corners too.
std::vector<Vec3> find_board(const View& view, const Camera& camera);

}  // namespace vrecon
