#pragma once

#include "fusion/view_surface.hpp"

/// Non-rigid registration of one frame's views to each other.
///
/// Each view gets a warp: a coarse grid of displacements over its image, as DepthMap::warp describes. The warps d
/// minimise
///
///     E = sum over matches of  w cauchy(n . (p + d_a(p) - q - d_b(q)), c)
///       + sum over intrusions of  w cauchy(depth of the intrusion, c)
///       + stiffness * sum over neighbouring nodes i, j of  |d_i - d_j|^2
///       + anchoring * sum over nodes i of  |d_i|^2
///
/// The first term is point-to-plane ICP between the views a and b, where both measured the same surface. Cameras in a
/// ring share only narrow strips, so the second term matters as much: it pulls back a point of a that lies outside b's
/// outline, or in front of a surface that b measured. The third term carries the correction from those places across
/// the view. The last keeps the result between the views, since nothing says which of them is right.
///
/// Each Gauss-Newton step finds the matches afresh, and solves the linear least-squares problem by conjugate gradients.
namespace vrecon {

struct ViewAlignmentOptions {
  /// There is one Gauss-Newton step for each of these robust scales, which are c in the energy.
  std::array<float, 3> robust_scales_m = {0.012f, 0.008f, 0.005f};

  float max_gap_m = 0.03f;         ///< Points that are further apart show different things.
  float min_match_cosine = 0.6f;   ///< So do points whose normals differ by more than this (53 degrees).
  float outline_slack_m = 0.003f;  ///< A point may lie this far outside another view's outline at no cost.
  float intrusion_weight = 0.5f;   ///< An intrusion counts for this share of a match.
  float stiffness = 10;            ///< Raising it makes the warps more nearly rigid.

  /// Lowering this lets the views move further. But real depth is biased where the views overlap, at their edges, and
  /// would then push whole views along their rays.
  float anchoring = 0.25f;

  int solver_iterations = 15;
};

/// Returns a warp for each map. The maps must be on the CPU.
std::vector<Image<Vec3>> find_view_warps(std::span<const DepthMap> maps, std::span<const ViewSurface> surfaces,
                                         const ViewAlignmentOptions& options = {});

}  // namespace vrecon
