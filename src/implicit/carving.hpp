#pragma once

#include <vrecon/depth/depth_map.hpp>

#include "implicit/cells.hpp"

namespace vrecon {

inline constexpr float kMaxSceneSpanM = 12;  ///< Of everything measured in a frame, along each axis.
inline constexpr int kMaxCells = 500000;     ///< 4 cubic metres that no camera sees through: about 20 people.

struct Carving {
  CellSet cells;
  float floor_m = 0;  ///< The lowest y that was measured, but for outliers.
};

/// The cells that the cameras leave room for the subject in, up to about 35 cm from what they measured, and further
/// through holes in the depth. Space that a camera saw through is empty. So is space outside a mask, unless another
/// camera measured a surface there. Outside its image a camera has no say. Throws a FrameError beyond the limits above.
Carving carve(std::span<const DepthMap> maps);

}  // namespace vrecon
