#pragma once

#include "fusion/deformation.hpp"

namespace vrecon {

/// Follows one view's surface into another frame, from where the coarse motions stand.
struct TrackSurface {
  /// Of the surfels around a node.
  struct Fit {
    float surfels = 0, matched = 0, miss2 = 0, noise2 = 0;
  };

  Deformation coarse, fine;
  SurfaceView target;
  float surfel_m = 0;   ///< The target's.
  Fit* fits = nullptr;  ///< Two for each fine node.
  TrackedSurfel* tracked = nullptr;
  float* held = nullptr;  ///< Gets the sum of the surfels' trust.

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    constexpr float kCoarseStiffness = 0.15f, kFineStiffness = 0.4f;  // A softer graph would follow the noise.
    constexpr std::array<int, 5> kReaches = {8, 8, 6, 3, 2};
    constexpr std::array<float, 4> kTolerancesM = {0.008f, 0.008f, 0.005f, 0.003f};
    for (int step = 0; step < 9; ++step) {
      const int projected = step - 5;
      if (projected == 1) fine.start_from(team, coarse);
      (projected < 1 ? coarse : fine)
          .improve(team, projected < 1 ? kCoarseStiffness : kFineStiffness, [&](const Surfel& surfel) {
            return projected < 0 ? match_nearest(surfel, kReaches[step])
                                 : match_projected(surfel, kTolerancesM[projected]);
          });
    }
    rate(team);
  }

 private:
  /// Against the nearest of the target's surfels within `reach` of them in the image. This finds a limb that has moved
  /// sideways by more than its width, which projection cannot.
  VRECON_HOST_DEVICE PlaneMatch match_nearest(const Surfel& surfel, int reach) const {
    constexpr float kNormalWorthM = 0.03f;
    const Vec3 seen = target.measured.crop.locate(surfel.point_m);
    if (seen.z() == 0) return {};
    const float reach_m = float(reach) * surfel_m;
    const int stride = reach > 4 ? 2 : 1, column = int(seen.x()) / kSurfelPx, row = int(seen.y()) / kSurfelPx;
    const Surfel* nearest = nullptr;
    float least = square(reach_m + 0.01f);
    for (int y = row - reach; y <= row + reach; y += stride) {
      for (int x = column - reach; x <= column + reach; x += stride) {
        if (!target.surfels.contains(x, y)) continue;
        const Surfel& other = target.surfels(x, y);
        const float cost = (other.point_m - surfel.point_m).squaredNorm() +
                           square(kNormalWorthM) * (other.normal - surfel.normal).squaredNorm();
        nearest = cost < least ? &other : nearest;
        least = cost < least ? cost : least;
      }
    }
    if (nearest == nullptr) return {};
    const Vec3 offset_m = surfel.point_m - nearest->point_m;
    const Vec3 normal = offset_m.norm() > float(stride) * surfel_m ? offset_m.normalized() : nearest->normal;
    const float distance_m = normal.dot(offset_m);
    return {normal, distance_m, 1 / (1 + square(3 * distance_m / reach_m))};
  }

  /// Against the target's surface on the same ray.
  VRECON_HOST_DEVICE PlaneMatch match_projected(const Surfel& surfel, float tolerance_m) const {
    const Surfel other = target.on_ray(surfel.point_m, target.measured.crop.locate(surfel.point_m));
    const Vec3 offset_m = surfel.point_m - other.point_m;
    if (!other.valid() || offset_m.squaredNorm() > square(0.03f) || other.normal.dot(surfel.normal) < 0.7f) return {};
    const Vec3 normal = (other.normal + surfel.normal).normalized();
    const float distance_m = normal.dot(offset_m);
    return {normal, distance_m, 1 / (1 + square(distance_m / tolerance_m))};
  }

  VRECON_HOST_DEVICE Fit fit_of(int node) const {
    Fit fit{0, 0, 0, 1e-12f};
    fine.graph.each_own(node, [&](int anchor, int /*x*/, int /*y*/) {
      const Surfel surfel = fine.moved(anchor);
      const PlaneMatch match = match_projected(surfel, 1);
      ++fit.surfels;
      if (match.weight == 0) return;
      ++fit.matched;
      fit.miss2 += square(match.distance_m);
      fit.noise2 += square(surfel.noise_m) + square(0.0003f);
    });
    return fit;
  }

  /// Trusts each node as far as what is left of the distances around it looks like the depth noise.
  template <class Team>
  VRECON_HOST_DEVICE void rate(const Team& team) const {
    constexpr float kMostMisfit = 7;  // Times the usual squared distance; there, trust is 0.
    const GraphView& graph = fine.graph;
    Fit* around = fits + graph.node_count;
    team.each(graph.node_count, [&](int n) { fits[n] = fit_of(n); });
    team.each(graph.node_count, [&](int n) {
      Fit sum = fits[n];
      for (int e = 0; e < graph.nodes[n].edges; ++e) {
        const Fit& other = fits[graph.nodes[n].neighbours[e]];
        sum = {sum.surfels + other.surfels / 4, sum.matched + other.matched / 4, sum.miss2 + other.miss2 / 4,
               sum.noise2 + other.noise2 / 4};
      }
      around[n] = sum;
    });
    // Noise that is alike over several pixels, as a stereo camera's, is larger than it looks within one frame.
    const float usual = team_quantile(team, graph.node_count, 0.25f, 0.3f, 3, [&](int n) {
      return around[n].matched > 10 ? around[n].miss2 / around[n].noise2 : NAN;
    });
    const auto trust = [&](const Fit& fit) {
      if (!(usual > 0) || fit.matched < 4 || fit.matched < 0.5f * fit.surfels) return 0.0f;
      return clamp(1.5f * (1 - fit.miss2 / (kMostMisfit * usual * fit.noise2)), 0, 1);
    };
    const float sum = team_sum(team, graph.anchor_count, 0.0f, [&](int a) {
      const Anchor& anchor = graph.anchors[a];
      TrackedSurfel& surfel = tracked[anchor.surfel] = {fine.warp(a)};
      for (int k = 0; k < 4; ++k) surfel.trust += anchor.weights[k] * trust(around[anchor.nodes[k]]);
      return surfel.trust;
    });
    if (team.leads()) *held = sum;
  }
};

}  // namespace vrecon
