#include <algorithm>
#include <vrecon/core/statistics.hpp>
#include <vrecon/fusion/tracking.hpp>

namespace vrecon {
namespace {

constexpr float kCoarseStiffness = 0.15f, kFineStiffness = 0.4f;  // A softer graph would follow the noise.
constexpr float kMostMisfit = 7;  // Times the usual squared distance; there, trust is 0.

/// Each moved surfel against the nearest of the target's within `reach` surfels in the image. This finds a limb that
/// has moved sideways by more than its width, which projection cannot.
std::vector<PlaneMatch> match_nearest(const Deformation& deformation, const ViewSurface& target, int reach) {
  constexpr int kEvery = 3;
  constexpr float kNormalWorthM = 0.03f;
  const SurfaceView& view = target.view();
  const float reach_m = float(reach) * target.surfel_m();
  const int stride = reach > 4 ? 2 : 1;
  std::vector<PlaneMatch> matches;
  for (int a = 0; a < std::ssize(deformation.graph().anchors); a += kEvery) {
    const Surfel surfel = deformation.moved(a);
    const Vec3 seen = view.measured.crop.locate(surfel.point_m);
    if (seen.z() == 0) continue;
    const int column = int(seen.x()) / kSurfelPx, row = int(seen.y()) / kSurfelPx;
    const Surfel* nearest = nullptr;
    float least = square(reach_m + 0.01f);
    for (int y = row - reach; y <= row + reach; y += stride) {
      for (int x = column - reach; x <= column + reach; x += stride) {
        if (!view.surfels.contains(x, y)) continue;
        const Surfel& other = view.surfels(x, y);
        const float cost = (other.point_m - surfel.point_m).squaredNorm() +
                           square(kNormalWorthM) * (other.normal - surfel.normal).squaredNorm();
        if (cost >= least) continue;
        least = cost;
        nearest = &other;
      }
    }
    if (nearest == nullptr) continue;
    const Vec3 offset_m = surfel.point_m - nearest->point_m;
    const bool beside = offset_m.norm() > float(stride) * target.surfel_m();
    const Vec3 normal = beside ? offset_m.normalized() : nearest->normal;
    const float distance_m = normal.dot(offset_m);
    matches.push_back({a, normal, distance_m, 1 / (1 + square(3 * distance_m / reach_m))});
  }
  return matches;
}

/// Each moved surfel against the target's surface on the same ray.
std::vector<PlaneMatch> match_projected(const Deformation& deformation, const ViewSurface& target, float tolerance_m) {
  const SurfaceView& view = target.view();
  std::vector<PlaneMatch> matches;
  matches.reserve(deformation.graph().anchors.size());
  for (int a = 0; a < std::ssize(deformation.graph().anchors); ++a) {
    const Surfel surfel = deformation.moved(a);
    const Surfel other = view.on_ray(surfel.point_m, view.measured.crop.locate(surfel.point_m));
    const Vec3 offset_m = surfel.point_m - other.point_m;
    if (!other.valid() || offset_m.squaredNorm() > square(0.03f) || other.normal.dot(surfel.normal) < 0.7f) continue;
    const Vec3 normal = (other.normal + surfel.normal).normalized();
    const float distance_m = normal.dot(offset_m);
    matches.push_back({a, normal, distance_m, 1 / (1 + square(distance_m / tolerance_m))});
  }
  return matches;
}

/// For each node, from what is left of its matches' distances compared with the depth noise.
std::vector<float> rate_nodes(const DeformationGraph& graph, const Surfel* surfels,
                              std::span<const PlaneMatch> matches) {
  struct Fit {
    float surfels = 0, matched = 0, miss2 = 0, noise2 = 1e-12f;
  };
  std::vector<Fit> own(graph.nodes_m.size());
  for (const DeformationGraph::Anchor& anchor : graph.anchors) ++own[anchor.owner].surfels;
  for (const PlaneMatch& match : matches) {
    const DeformationGraph::Anchor& anchor = graph.anchors[match.anchor];
    Fit& fit = own[anchor.owner];
    ++fit.matched;
    fit.miss2 += square(match.distance_m);
    fit.noise2 += square(surfels[anchor.surfel].noise_m) + square(0.0003f);
  }
  std::vector<Fit> around = own;
  for (const auto& [node, neighbour] : graph.edges) {
    for (const auto sum : {&Fit::surfels, &Fit::matched, &Fit::miss2, &Fit::noise2}) {
      around[node].*sum += 0.25f * own[neighbour].*sum;
    }
  }
  std::vector<float> ratios;
  for (const Fit& fit : around) {
    if (fit.matched > 10) ratios.push_back(fit.miss2 / fit.noise2);
  }
  std::vector<float> trust(around.size());
  if (ratios.empty()) return trust;
  // Noise that is alike over several pixels, as a stereo camera's, is larger than it looks within one frame.
  const float usual = clamp(quantile(ratios, 0.25f), 0.3f, 3);
  std::ranges::transform(around, trust.begin(), [&](const Fit& fit) {
    if (fit.matched < 4 || fit.matched < 0.5f * fit.surfels) return 0.0f;
    return clamp(1.5f * (1 - fit.miss2 / (kMostMisfit * usual * fit.noise2)), 0, 1);
  });
  return trust;
}

}  // namespace

Tracker::Tracker(const ViewSurface& source, const TrackingGraphs& graphs)
    : source_(&source), coarse_(graphs.coarse, source), fine_(graphs.fine, source) {}

Image<TrackedSurfel> Tracker::track(const ViewSurface& target) {
  for (const int reach : {8, 8, 6, 3, 2}) coarse_.improve(match_nearest(coarse_, target, reach), kCoarseStiffness);
  coarse_.improve(match_projected(coarse_, target, 0.008f), 2 * kCoarseStiffness);
  fine_.start_from(coarse_);
  for (const float tolerance_m : {0.008f, 0.005f, 0.003f}) {
    fine_.improve(match_projected(fine_, target, tolerance_m), kFineStiffness);
  }

  const DeformationGraph& graph = fine_.graph();
  const ImageView<const Surfel>& surfels = source_->view().surfels;
  const std::vector<float> trust = rate_nodes(graph, surfels.data, match_projected(fine_, target, 1));
  Image<TrackedSurfel> tracked(surfels.width, surfels.height);
  for (int a = 0; a < std::ssize(graph.anchors); ++a) {
    const DeformationGraph::Anchor& anchor = graph.anchors[a];
    TrackedSurfel& surfel = tracked.pixels[anchor.surfel];
    surfel.warp = fine_.warp(a);
    for (int k = 0; k < 4; ++k) surfel.trust += anchor.weights[k] * trust[anchor.nodes[k]];
  }
  return tracked;
}

}  // namespace vrecon
