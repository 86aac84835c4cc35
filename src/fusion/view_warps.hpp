#pragma once

#include <vrecon/fusion/view_alignment.hpp>

#include "fusion/view_surface.hpp"

/// Non-rigid registration of one frame's views to each other.
///
/// Each view gets a warp: a coarse grid of displacements over its image, as DepthMap::warp describes. The warp is
/// d = e + t m. Here m is the subject's motion in one frame, t is the share of a frame by which the camera exposed too
/// early, and e takes up all other errors. The e and t of all views minimise
///
///     E = sum over matches of  w cauchy(n . (p + d_a(p) - q - d_b(q)), c)
///       + sum over intrusions of  w cauchy(depth of the intrusion, c)
///       + stiffness * sum over neighbouring nodes i, j of  |e_i - e_j|^2
///       + anchoring * sum over nodes i of  |e_i|^2
///       + time_anchoring * sum over views of  t^2
///
/// The first term is point-to-plane ICP between the views a and b, where both measured the same surface. Cameras in a
/// ring share only narrow strips, so the second term matters as much: it pulls back a point of a that lies outside b's
/// outline, or in front of a surface that b measured. The third term carries the correction from those places across
/// the view. The last two keep the result between the views, since nothing says which of them is right. Finding t in
/// this way needs no timestamps, which numbered images lack and separate clocks get wrong.
///
/// Each Gauss-Newton step finds the matches afresh, and solves the linear least-squares problem by conjugate gradients.
namespace vrecon {

template <class T>
Image<T> make_warp_grid(const DepthMap& map, const T& value) {
  return {2 + map.depth_m.width / kWarpCellPx, 2 + map.depth_m.height / kWarpCellPx, value};
}

/// Calls `visit(column, row, share)` for the four nodes around a pixel, with their bilinear weights.
template <class Visit>
void for_each_warp_node(const Vec2& pixel, const Visit& visit) {
  const Vec2 cell = pixel / kWarpCellPx;
  const int left = int(cell.x()), top = int(cell.y());
  for (int row = top; row <= top + 1; ++row) {
    for (int column = left; column <= left + 1; ++column)
      visit(column, row, (1 - std::abs(cell.x() - float(column))) * (1 - std::abs(cell.y() - float(row))));
  }
}

/// Returns a warp for each map. The maps must be on the CPU.
std::vector<Image<Vec3>> find_view_warps(std::span<const DepthMap> maps, std::span<const ViewSurface> surfaces,
                                         const ViewAlignmentOptions& options);

}  // namespace vrecon
