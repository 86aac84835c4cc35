#pragma once

#include <span>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Each chart has this margin around it, so that texture filtering does not reach into the next.
inline constexpr int kGutterPx = 2;

/// A piece of a mesh that has been laid flat.
struct FlatChart {
  std::span<Vec2> uvs;
  std::vector<std::array<int, 2>> outline;  ///< Edges, as indices into `uvs`.
  float area = 0;
};

/// Turns, scales and moves the charts into the unit square, all at one scale and with a gutter around each. They fit
/// into each other by their outlines. Throws a FrameError if there are too many for a texture of this size.
void pack_charts(std::span<const FlatChart> charts, int side_px);

}  // namespace vrecon
