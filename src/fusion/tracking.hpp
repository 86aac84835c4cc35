#pragma once

#include "fusion/deformation_graph.hpp"

/// Non-rigid tracking by embedded deformation (Sumner et al. 2007), as in DynamicFusion (Newcombe et al. 2015).
///
/// Node j of a deformation graph rests at g_j and has a rigid motion T_j. A surfel at p moves to the blend of its four
/// nodes' motions, warp(p) = sum over k of w_k T_k(p). Tracking finds the motions that minimise
///
///     E = sum over samples s of  cauchy(n_s . (warp(p_s) - q_s), c)
///       + rigidity * sum over edges (i, j) of  cauchy(|T_i(g_j) - T_j(g_j)|, tear_m)
///
/// The first term is point-to-plane ICP: sample p_s is matched to the plane through q_s with normal n_s in the other
/// frame. The second is the as-rigid-as-possible term, which asks neighbouring nodes to move alike. The robust loss
/// cauchy(r, c) = c^2 log(1 + r^2 / c^2) is about r^2 for small residuals, and lets those far beyond c count for
/// little.
///
/// Each Gauss-Newton step matches the samples afresh and linearises E (deformation.hpp), then solves the normal
/// equations by preconditioned conjugate gradients (normal_equations.hpp). The steps run first on a coarse graph and
/// then on a fine one, and at the end each surfel is rated by how well it fits (tracking_kernels.hpp).
namespace vrecon {

/// An affine motion, which takes p to warp * p.homogeneous().
using Warp = Eigen::Matrix<float, 3, 4, Eigen::DontAlign>;

VRECON_HOST_DEVICE inline Vec3 warp_point(const Warp& warp, const Vec3& point_m) {
  return warp.leftCols<3>() * point_m + warp.col(3);
}

/// For the linear system of one Gauss-Newton step.
struct LinearSolverOptions {
  /// Each iteration of conjugate gradients carries information about one edge further through the graph.
  int iterations = 6;

  /// Added to the Hessian's diagonal, so that a node which nothing constrains stays still. Raising them shortens the
  /// steps.
  float rotation_damping_m2 = 1e-4f;
  float translation_damping = 0.02f;
};

/// The weights of the energy, and the schedule of Gauss-Newton steps, which run in the order of these fields. With
/// fewer samples the rigidities must be lowered in proportion.
struct TrackingOptions : SlidingFusionOptions {
  /// The coarse graph takes one step for each radius, matching each sample to the closest surfel within it. Surfels are
  /// about 1.35 cm apart, so the first radius finds motions of up to about 10 cm.
  std::array<int, 4> search_radii_surfels = {8, 6, 3, 2};

  /// The coarse graph then takes one step with projective matches. This is its robust scale, c in the energy.
  float coarse_robust_scale_m = 0.008f;

  /// The fine graph takes one step with projective matches for each of these robust scales.
  std::array<float, 2> fine_robust_scales_m = {0.008f, 0.004f};

  LinearSolverOptions solver;
};

/// Where one surfel went in another frame.
struct TrackedSurfel {
  Warp warp = Warp::Identity();
  float trust = 0;  ///< 1 where the surface around fits the other frame to within the noise, and 0 where not.
};

/// Where one view's whole surface went in another frame.
struct TrackedSurface {
  /// One for each surfel of the source. Those of invalid surfels are unspecified.
  DeviceImage<TrackedSurfel> surfels;
  Buffer<float> total_trust;  ///< One value: the sum over the valid surfels.
};

/// Asks for one view's surface to be followed into other frames of the same camera. Tracking into each target starts
/// from where the one before ended, so list them in order of their distance in time.
struct TrackingRequest {
  const TrackingGraphs* source = nullptr;
  std::vector<const ViewSurface*> targets;
};

/// Returns, for each request, a result for each of its targets. The requests run in parallel, and must all be on one
/// device.
std::vector<std::vector<TrackedSurface>> track(std::span<const TrackingRequest> requests,
                                               const TrackingOptions& options = {});

}  // namespace vrecon
