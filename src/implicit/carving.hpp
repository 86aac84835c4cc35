#pragma once

#include <vrecon/depth/depth_map.hpp>

#include "implicit/cells.hpp"

namespace vrecon {

/// Everything that is measured in a frame must lie within this distance along each axis.
inline constexpr float kMaxSceneSpanM = 12;

/// At most this many cells may be left. They make 4 cubic metres, or about 20 people.
inline constexpr int kMaxCells = 500000;

struct Carving {
  CellSet cells;
  float floor_m = 0;  ///< The lowest y that was measured, but for outliers.
};

/// Returns the cells in which the cameras leave room for the subject. This is space carving: space that a camera saw
/// through is empty, and so is space outside a mask, unless another camera measured a surface there. Outside its image
/// a camera has no say. The cells reach about 35 cm from what was measured, and further through holes in the depth.
/// Throws a FrameError beyond the limits above.
Carving carve(std::span<const DepthMap> maps);

}  // namespace vrecon
