#pragma once

#include "fusion/deformation.hpp"

namespace vrecon {

/// Follows one view's surface into another frame, by minimising the energy of tracking.hpp, and then rates the result.
/// It starts from the coarse motions as it finds them, which are those of the previous target.
struct TrackSurface {
  /// Sums over the surfels around a node, which say how well they fit the target.
  struct FitSums {
    float surfels = 0;
    float matched = 0;
    float residual_m2 = 0;  ///< Squared residuals of the matched surfels.
    float noise_m2 = 0;     ///< Variances of their depth noise.
  };

  TrackingOptions options;
  Deformation coarse, fine;
  SurfaceView target;
  float surfel_m = 0;                ///< The spacing of the target's surfels.
  FitSums* patch_fits = nullptr;     ///< Scratch, with an entry for each fine node.
  FitSums* smoothed_fits = nullptr;  ///< Likewise.
  TrackedSurfel* tracked = nullptr;  ///< Receives the result for each surfel.
  float* total_trust = nullptr;      ///< Receives the sum of the surfels' trust.

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    // One loop runs the whole schedule, so that the solver, which is inlined, is compiled only once.
    const int search_steps = int(options.search_radii_surfels.size()), coarse_steps = search_steps + 1;
    const int all_steps = coarse_steps + int(options.fine_robust_scales_m.size());
    for (int step = 0; step < all_steps; ++step) {
      if (step == coarse_steps) fine.start_from(team, coarse);
      const bool is_coarse = step < coarse_steps;
      const Deformation& deformation = is_coarse ? coarse : fine;
      const float rigidity = is_coarse ? options.coarse_rigidity : options.fine_rigidity;
      const float robust_scale_m =
          is_coarse ? options.coarse_robust_scale_m : options.fine_robust_scales_m[step - coarse_steps];
      deformation.gauss_newton_step(team, options.solver, rigidity, options.tear_m, [&](int sample) {
        const Surfel surfel = deformation.warped_surfel(sample * deformation.graph.sample_stride);
        return step < search_steps ? match_closest(surfel, options.search_radii_surfels[step])
                                   : match_projectively(surfel, robust_scale_m);
      });
    }
    sum_fits(team);
    write_result(team);
  }

 private:
  /// Matches a surfel to the closest of the target's within `radius` surfels of where it projects. This finds a limb
  /// that has moved sideways by more than its width, which projective matching cannot.
  VRECON_HOST_DEVICE PlaneMatch match_closest(const Surfel& surfel, int radius) const {
    constexpr float kNormalWorthM = 0.03f;  // Normals that differ by a unit vector count as this much distance.
    constexpr float kSlackM = 0.01f;        // A match may be this much further away than the radius.
    constexpr int kMaxDenseRadius = 4;      // A wider search looks at every second row and column.
    constexpr float kRobustScalesPerRadius = 3;
    constexpr float kOffCentreSurfels = 0.7f;  // A point projects up to this far from the centre of its surfel.

    const Vec3 projected = target.measured.crop.locate(surfel.point_m);
    if (projected.z() == 0) return {};
    const float radius_m = float(radius) * surfel_m;
    const int stride = radius > kMaxDenseRadius ? 2 : 1;
    const int column = int(projected.x()) / kSurfelPx, row = int(projected.y()) / kSurfelPx;
    const auto cost_of = [&](const Surfel& other) {
      return (other.point_m - surfel.point_m).squaredNorm() +
             square(kNormalWorthM) * (other.normal - surfel.normal).squaredNorm();
    };
    const Surfel* closest = nullptr;
    float least_cost = square(radius_m + kSlackM);
    // Most surfels have moved little. The distance to the surfel on the same ray bounds how far to the side a closer
    // one can lie, which narrows the search.
    int reach = radius;
    if (target.surfels.contains(column, row)) {
      const float spacing_m = kSurfelPx * projected.z() / target.measured.crop.viewpoint.lens.fx;
      const float needed = sqrtf(cost_of(target.surfels(column, row))) / spacing_m + kOffCentreSurfels;
      reach = int(clamp(needed, 0, float(radius))) / stride * stride;
    }
    for (int y = row - reach; y <= row + reach; y += stride) {
      for (int x = column - reach; x <= column + reach; x += stride) {
        if (!target.surfels.contains(x, y)) continue;
        const Surfel& other = target.surfels(x, y);
        const float cost = cost_of(other);
        closest = cost < least_cost ? &other : closest;
        least_cost = cost < least_cost ? cost : least_cost;
      }
    }
    if (closest == nullptr) return {};

    // A distant match pulls straight toward its point. One within the search's spacing pulls only onto its plane.
    const Vec3 offset_m = surfel.point_m - closest->point_m;
    const Vec3 normal = offset_m.norm() > float(stride) * surfel_m ? offset_m.normalized() : closest->normal;
    const float residual_m = normal.dot(offset_m);
    return {.normal = normal,
            .residual_m = residual_m,
            .weight = cauchy_weight(kRobustScalesPerRadius * residual_m / radius_m)};
  }

  /// Matches a surfel to the target's surface on the same camera ray. The plane has the mean of the two normals.
  VRECON_HOST_DEVICE PlaneMatch match_projectively(const Surfel& surfel, float robust_scale_m) const {
    const Surfel other = target.on_ray(surfel.point_m, target.measured.crop.locate(surfel.point_m));
    const Vec3 offset_m = surfel.point_m - other.point_m;
    if (!other.valid() || offset_m.squaredNorm() > square(options.max_match_distance_m) ||
        other.normal.dot(surfel.normal) < options.min_match_cosine) {
      return {};
    }
    const Vec3 normal = (other.normal + surfel.normal).normalized();
    const float residual_m = normal.dot(offset_m);
    return {.normal = normal, .residual_m = residual_m, .weight = cauchy_weight(residual_m / robust_scale_m)};
  }

  /// Matches every surfel of a fine node's patch, not only the samples, and sums the results.
  VRECON_HOST_DEVICE FitSums fit_of_patch(int node) const {
    constexpr float kNoiseFloorM = 0.0003f;  // Even perfectly smooth depth is allowed this residual.
    constexpr float kAnyScaleM = 1;          // Only whether there is a match matters here, not its weight.
    FitSums fit{.noise_m2 = 1e-12f};
    fine.graph.for_each_in_patch(node, [&](int i, int /*x*/, int /*y*/) {
      const Surfel surfel = fine.warped_surfel(i);
      const PlaneMatch match = match_projectively(surfel, kAnyScaleM);
      ++fit.surfels;
      if (match.weight == 0) return;
      ++fit.matched;
      fit.residual_m2 += square(match.residual_m);
      fit.noise_m2 += square(surfel.noise_m) + square(kNoiseFloorM);
    });
    return fit;
  }

  /// Fills in `smoothed_fits`: each node's own sums, plus a quarter of each neighbour's.
  template <class Team>
  VRECON_HOST_DEVICE void sum_fits(const Team& team) const {
    const GraphView& graph = fine.graph;
    team.each(graph.node_count, [&](int n) { patch_fits[n] = fit_of_patch(n); });
    team.each(graph.node_count, [&](int n) {
      FitSums sum = patch_fits[n];
      for (int e = 0; e < graph.nodes[n].edge_count; ++e) {
        const FitSums& other = patch_fits[graph.nodes[n].neighbours[e]];
        sum.surfels += other.surfels / 4;
        sum.matched += other.matched / 4;
        sum.residual_m2 += other.residual_m2 / 4;
        sum.noise_m2 += other.noise_m2 / 4;
      }
      smoothed_fits[n] = sum;
    });
  }

  /// Returns the ratio of squared residuals to noise that well-tracked nodes have in this view, or NaN if too little is
  /// matched. It has to be measured: noise that is alike over several pixels, as a stereo camera's is, is larger than
  /// it looks within one frame.
  template <class Team>
  VRECON_HOST_DEVICE float usual_misfit(const Team& team) const {
    constexpr float kQuantile = 0.25f;  // A low quantile holds even when most of the view is tracked badly.
    constexpr float kLowest = 0.3f, kHighest = 3;
    constexpr float kEnoughMatches = 10;
    return team_quantile(team, fine.graph.node_count, kQuantile, kLowest, kHighest, [&](int n) {
      const FitSums& fit = smoothed_fits[n];
      return fit.matched > kEnoughMatches ? fit.residual_m2 / fit.noise_m2 : NAN;
    });
  }

  /// Trusts a node, from 0 to 1, as far as the residuals around it look like the depth noise.
  VRECON_HOST_DEVICE float node_trust(const FitSums& fit, float usual) const {
    constexpr float kMinMatches = 4, kMinMatchedShare = 0.5f;
    constexpr float kSteepness = 1.5f;  // Trust is full up to a third of the largest misfit, and then falls linearly.
    if (!(usual > 0) || fit.matched < kMinMatches || fit.matched < kMinMatchedShare * fit.surfels) return 0;
    return clamp(kSteepness * (1 - fit.residual_m2 / (options.max_misfit * usual * fit.noise_m2)), 0, 1);
  }

  /// Gives each valid surfel the blend of its fine nodes' motions and of their trust.
  template <class Team>
  VRECON_HOST_DEVICE void write_result(const Team& team) const {
    const float usual = usual_misfit(team);
    const float sum = team_sum(team, fine.graph.valid_surfel_count, 0.0f, [&](int i) {
      const SkinningWeights& skinning = fine.graph.skinning[i];
      TrackedSurfel& surfel = tracked[skinning.surfel];
      surfel = {.warp = fine.blended_warp(i), .trust = 0};
      for (int k = 0; k < kNodesPerSurfel; ++k)
        surfel.trust += skinning.weights[k] * node_trust(smoothed_fits[skinning.nodes[k]], usual);
      return surfel.trust;
    });
    if (team.leads()) *total_trust = sum;
  }
};

}  // namespace vrecon
