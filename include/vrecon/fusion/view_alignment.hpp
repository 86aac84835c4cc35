#pragma once

#include <vrecon/core/settings.hpp>
#include <vrecon/depth/depth_map.hpp>

/// @file
/// Real depth cameras disagree by 5 to 10 mm even when they are well calibrated: each has a bias that changes across
/// its image, and they expose at slightly different times. View alignment bends each view of a frame smoothly until
/// the views agree, so that faces do not get steps and thin parts are not carved away. Link vrecon::core.
///
///     const std::vector<DepthMap> aligned = align_views(fuse_window(current, {before}, {after}).maps);

namespace vrecon {

/// Each view gets a coarse grid of displacements, which matches it to the others by point-to-plane ICP, and pulls back
/// its intrusions: points that lie outside another view's outline, or in front of its surface.
struct ViewAlignmentOptions {
  /// One Gauss-Newton step for each of these scales of the Cauchy loss.
  std::array<float, 3> robust_scales_m = {0.012f, 0.008f, 0.005f};

  float max_gap_m = 0.03f;         ///< Points that are further apart show different things.
  float min_match_cosine = 0.6f;   ///< So do points whose normals differ by more than this (53 degrees).
  float outline_slack_m = 0.003f;  ///< A point may lie this far outside another view's outline at no cost.
  float intrusion_weight = 0.5f;   ///< An intrusion counts for this share of a match.
  float stiffness = 10;            ///< Raising it makes the warps more nearly rigid.

  /// Lowering this lets the views move further. But real depth is biased where the views overlap, at their edges, and
  /// would then push whole views along their rays.
  float anchoring = 0.25f;

  /// The cost of a camera that exposes a whole frame early, as a squared residual: that of one match 6 cm off.
  float time_anchoring_m2 = 0.004f;

  int solver_iterations = 15;

  Settings settings() {
    return {{"max_gap_m", &max_gap_m, 0, 0.1},
            {"min_match_cosine", &min_match_cosine},
            {"outline_slack_m", &outline_slack_m, 0, 0.1},
            {"intrusion_weight", &intrusion_weight, 0, 10},
            {"stiffness", &stiffness, 0.1, 1e4},
            {"anchoring", &anchoring, 0.01, 1e4},
            {"time_anchoring_m2", &time_anchoring_m2, 1e-5, 1e3},
            {"solver_iterations", &solver_iterations, 1, 1000}};
  }
};

/// Returns the maps, each resampled as if its camera had measured the surface on which they all agree. Masks move with
/// the depth, and DepthMap::warp lets the photos follow. Maps from fuse_window() are also brought to one moment. The
/// images may grow by a border. A single view is returned as it is. The warps are found on the CPU, and applied on the
/// maps' device.
std::vector<DepthMap> align_views(std::vector<DepthMap> maps, const ViewAlignmentOptions& options = {});

}  // namespace vrecon
