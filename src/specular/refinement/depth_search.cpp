#include "specular/refinement/depth_search.hpp"

#include <vrecon/core/parallel.hpp>

#include "core/launch.hpp"
#include "geometry/fibonacci.hpp"

namespace vrecon::specular {
namespace {

/// Holds one number for each depth that is tried.
using PerDepth = Eigen::Array<float, kMaxDepths, 1>;

constexpr float kSearchToneNoise = 0.01f;  ///< Residuals below this many tones are all about equally good.
constexpr float kVarianceWeight = 0.5f;    ///< Higher values forgive more where the surroundings have fine detail.

/// An uninformative view costs as much as a residual of this many tones: more than a match, and less than a mismatch.
constexpr float kUninformativeResidual = 0.1f;

// These two make the smallest change win among normals, and among offsets, that explain the photos equally well.
constexpr float kTiltCost = 6;
constexpr float kMoveCost = 0.02f;

/// This many of the offsets lie outside the mesh, and the next one is 0.
constexpr int kOutwardCount = 3;

// Normals are searched in a wide cone about the vertex's direction, and then in a narrow cone about the winner.
constexpr int kWideCount = 256;
constexpr float kWideHalfAngleRad = 0.9f;
constexpr int kNarrowCount = 32;
constexpr float kNarrowHalfAngleRad = 0.1f;

/// Candidate normals that fill a cone about the z axis evenly, and the surroundings blurred to match their spacing.
struct CandidateCone {
  static constexpr float kBlurPerSpacing = 1.3f;

  Eigen::Matrix<float, Eigen::Dynamic, 3> normals;
  Buffer<float> device_normals;
  Image<std::uint32_t> surroundings;
  DeviceImage<std::uint32_t> device_surroundings;

  CandidateCone(int count, float half_angle_rad, const SolverState& state)
      : normals(count, 3),
        surroundings(pack_environment(state.environment, kBlurPerSpacing * half_angle_rad / std::sqrt(float(count)))),
        device_surroundings(state.device, surroundings) {
    for (int i = 0; i < count; ++i)
      normals.row(i) = fibonacci_direction(i, count, /*lowest_z=*/std::cos(half_angle_rad));
    device_normals = {state.device, std::span<const float>(normals.data(), normals.size())};
  }

  ScoreNormals kernel() const {
    return {.surroundings = device_surroundings.view(),
            .candidates = device_normals.data(),
            .candidate_count = int(normals.rows()),
            .noise_floor = square(kSearchToneNoise),
            .variance_weight = kVarianceWeight,
            .uninformative_term = square(kUninformativeResidual),
            .depth_count = kMaxDepths};
  }
};

/// Returns the offsets to try, from the outermost to the innermost. Most are inward, since the search starts from the
/// visual hull, and their spacing grows with the distance from the vertex.
PerDepth choose_offsets(float max_depth) {
  constexpr int kInwardCount = kMaxDepths - 1 - kOutwardCount;
  constexpr float kMinSpacing = 1;  // The unit is the scene's.
  const float growth = std::max(0.0f, max_depth - kMinSpacing * kInwardCount) / square(kInwardCount);
  const PerDepth steps = PerDepth::LinSpaced(kOutwardCount, -kInwardCount);
  return steps * (kMinSpacing + growth * steps.abs());
}

/// The cost C of one vertex at each depth, and the normal that gives it.
struct DepthProfile {
  PerDepth costs = PerDepth::Zero();
  std::array<Vec3, kMaxDepths> normals;
  float cost_in_place = 0;  ///< At an offset of 0, measured against uninformative views and not against chance.
};

/// Returns, for each depth, the cost that the views would have by chance: if each had a normal of its own, drawn at
/// random from the wide cone. Matching a plain sky is no evidence, since nearly every normal would.
PerDepth chance_costs(const Probe& probe, const CandidateCone& wide, const CandidateCone& narrow) {
  constexpr int kNormals = 16, kStride = 5;  // These cover the inner third of the cone, where most winners lie.
  // Chance counts for only this share. At 1, the few views that look into a crevice would never suffice.
  constexpr float kChanceShare = 0.6f;
  ScoreNormals kernel = narrow.kernel();
  kernel.surroundings = narrow.surroundings.view();
  std::array<Vec3, kNormals> normals;
  for (int i = 0; i < kNormals; ++i) normals[i] = probe.world_from_cone * wide.normals.row(i * kStride).transpose();

  PerDepth costs = PerDepth::Zero();
  for (const Probe::ViewSample& sample : std::span(probe.view_samples).first(probe.view_count)) {
    const Eigen::Array<float, kMaxDepths, 3> observed =
        Eigen::Array<float, 3, kMaxDepths>::Map(sample.tones[0].data()).transpose();
    PerDepth likelihood = PerDepth::Zero();
    for (const Vec3& normal : normals) {
      const auto [tone, noise, informative] = kernel.expect(probe, sample, normal);
      if (!informative) continue;
      likelihood += (noise + (observed.col(0) - tone[0]).square() + (observed.col(1) - tone[1]).square() +
                     (observed.col(2) - tone[2]).square())
                        .inverse();
    }
    costs -= (kChanceShare * likelihood / kNormals).max(1 / kernel.uninformative_term).log();
  }
  return costs;
}

void find_best_normals(Device device, std::span<const Probe> probes, const CandidateCone& wide,
                       const CandidateCone& narrow, std::span<DepthProfile> profiles) {
  using WideCosts = Eigen::Array<float, kWideCount, 1>;
  using NarrowCosts = Eigen::Array<float, kNarrowCount, 1>;
  const ProbeBatch batch(device, probes);

  // Both loops run over the pairs of a probe and a depth, in the order in which ScoreNormals writes its costs.
  const WideCosts tilt_costs = kTiltCost * (1 - wide.normals.col(2).array());
  const Buffer<float> wide_costs = batch.score(wide.kernel());
  std::vector<Eigen::Matrix3f> world_from_narrow(probes.size() * kMaxDepths);
  for (std::int64_t i = 0; i < std::ssize(world_from_narrow); ++i) {
    const WideCosts costs = WideCosts::Map(&wide_costs[i * kWideCount]) + tilt_costs;
    // Finding the least cost first, and then its place, is several times as quick as Eigen's search for both.
    const auto best = std::min<int>(std::ranges::find(costs, costs.minCoeff()) - costs.begin(), kWideCount - 1);
    world_from_narrow[i] = frame_about(probes[i / kMaxDepths].world_from_cone * wide.normals.row(best).transpose());
  }

  const Buffer<float> narrow_costs = batch.score(narrow.kernel(), world_from_narrow);
  for (std::int64_t i = 0; i < std::ssize(world_from_narrow); ++i) {
    const Probe& probe = probes[i / kMaxDepths];
    DepthProfile& profile = profiles[i / kMaxDepths];
    const std::int64_t depth = i % kMaxDepths;
    int best = 0;
    const float best_cost = NarrowCosts::Map(&narrow_costs[i * kNarrowCount]).minCoeff(&best);
    profile.normals[depth] = world_from_narrow[i] * narrow.normals.row(best).transpose();
    const float tilt_cost = kTiltCost * (1 - profile.normals[depth].dot(probe.world_from_cone.col(2)));
    profile.costs[depth] = best_cost + tilt_cost;
  }
  detail::with_best_instructions([&] {
    for (std::size_t i = 0; i < probes.size(); ++i) {
      const float uninformative_cost = float(probes[i].view_count) * std::log(square(kUninformativeResidual));
      profiles[i].cost_in_place = profiles[i].costs[kOutwardCount] - uninformative_cost;
      profiles[i].costs -= chance_costs(probes[i], wide, narrow);
    }
  });
}

/// Caps a vertex's costs at 0, and gives that worst cost to the offsets that would take it through the far side of the
/// object or out of the visual hull.
void rule_out_offsets(const SolverState& state, const Mirror& mirror, const Vec3& point, const Vec3& direction,
                      const PerDepth& offsets, PerDepth& costs) {
  constexpr float kRayStartDepth = 0.5f;  // The ray to the far side starts this many scene units inside.
  constexpr float kMaxShareOfThickness = 0.8f;
  // The way out along the vertex's direction may be longer than the distance to the hull, so the bound has slack.
  constexpr float kClearanceFactor = 1.5f;
  constexpr float kClearanceSlack = 1.5f;

  const auto far_side = mirror.rays().cast(point - kRayStartDepth * direction, -direction);
  float hull_clearance = 1e9f;
  for (const MaskedView& view : state.views.of_object) {
    hull_clearance = std::min(hull_clearance, view.distance_inside_cone(point, state.views.margin_px));
  }
  const float max_offset = kClearanceFactor * std::max(hull_clearance, 0.0f) + kClearanceSlack;
  for (int depth = 0; depth < kMaxDepths; ++depth) {
    const bool too_deep = far_side && offsets[depth] < -kMaxShareOfThickness * far_side->distance - kRayStartDepth;
    const bool outside_hull = offsets[depth] > max_offset;
    costs[depth] = (too_deep || outside_hull) ? 0 : std::min(costs[depth], 0.0f);
  }
}

/// Averages each vertex's costs with those of its neighbours, several times over.
void aggregate_costs(const Mesh& mesh, std::vector<PerDepth>& costs) {
  constexpr int kPasses = 3;  // More passes resist noise better, and blur steps in depth more.
  const Adjacency adjacency(mesh);
  for (int pass = 0; pass < kPasses; ++pass) {
    const std::vector<PerDepth> previous = costs;
    parallel_for(std::ssize(costs), [&](std::int64_t v) {
      for (const int neighbour : adjacency.of(v)) costs[v] += previous[neighbour];
      costs[v] /= float(adjacency.of(v).size() + 1);
    });
  }
}

/// Picks a vertex's offset and normal. Both are trusted as far as their cost is below 0, and the offset only as far as
/// the other depths are clearly worse.
VertexTarget choose_target(const DepthProfile& profile, const PerDepth& aggregated_costs, const PerDepth& offsets) {
  constexpr float kSharpness = 1.5f;  // A depth's likelihood is exp(-kSharpness * cost).
  // The confidence rises from 0 to 1 as the vertex's own cost falls from the first of these to the second.
  constexpr float kNoConfidenceCost = -2;
  constexpr float kFullConfidenceCost = -14;
  constexpr float kRelativeTolerance = 0.2f;  // A long offset may be uncertain by this share of its length.
  // A vertex that matches a plain sky where it is keeps some hold on its normal, or its neighbours would drag it along.
  constexpr float kInPlaceTrust = 0.7f;

  int best = 0;
  const float best_cost = (aggregated_costs + kMoveCost * offsets.abs()).minCoeff(&best);
  const PerDepth likelihood = (kSharpness * (best_cost - aggregated_costs)).exp();

  // The offset is interpolated between the best depth and its two neighbours, by their likelihoods.
  const PerDepth steps_from_best = (PerDepth::LinSpaced(0, kMaxDepths - 1) - float(best)).abs();
  const PerDepth near_best = (steps_from_best < 1.5f).cast<float>() * likelihood;
  const float offset = (near_best * offsets).sum() / near_best.sum();
  const float variance = (likelihood * (offsets - offset).square()).sum() / likelihood.sum();

  const auto confidence_at = [](float cost) {
    return clamp((kNoConfidenceCost - cost) / (kNoConfidenceCost - kFullConfidenceCost), 0, 1);
  };
  const float confidence = confidence_at(profile.costs[best]);
  return {.normal = profile.normals[best],
          .offset = offset,
          .normal_weight = std::max(confidence, kInPlaceTrust * confidence_at(profile.cost_in_place)),
          .offset_weight = confidence / (1 + variance / (1 + square(kRelativeTolerance * offset)))};
}

}  // namespace

std::vector<VertexTarget> search_depths(const SolverState& state, const Mirror& mirror,
                                        std::span<const Vec3> directions, float max_depth,
                                        std::span<const std::uint8_t> settled) {
  constexpr float kSettledOffsetWeight = 0.2f;  // A settled vertex's depth may still follow its neighbours'.
  const Mesh& mesh = mirror.mesh();
  const CandidateCone wide(kWideCount, kWideHalfAngleRad, state);
  const CandidateCone narrow(kNarrowCount, kNarrowHalfAngleRad, state);
  const PerDepth offsets = choose_offsets(max_depth);
  std::vector<int> searched;
  for (int v = 0; v < std::ssize(settled); ++v) {
    if (settled[v] == 0) searched.push_back(v);
  }

  std::vector<DepthProfile> profiles(searched.size());
  std::vector<PerDepth> costs(mesh.vertices.size(), PerDepth::Zero());
  parallel_ranges(std::ssize(searched), ProbeBatch::size_for(state.device), [&](std::int64_t begin, std::int64_t end) {
    std::vector<Probe> probes;
    probes.reserve(end - begin);
    detail::with_best_instructions([&] {
      for (const int v : std::span(searched).subspan(begin, end - begin)) {
        probes.push_back(
            mirror.probe(state, mesh.vertices[v], mesh.vertices[v], mirror.normals()[v], directions[v], offsets));
      }
    });
    find_best_normals(state.device, probes, wide, narrow, std::span(profiles).subspan(begin));
    for (std::int64_t i = begin; i < end; ++i) {
      const int v = searched[i];
      rule_out_offsets(state, mirror, mesh.vertices[v], directions[v], offsets, profiles[i].costs);
      costs[v] = profiles[i].costs;
    }
  });
  aggregate_costs(mesh, costs);

  std::vector<VertexTarget> targets;
  for (const Vec3& normal : mirror.normals()) {
    targets.push_back({.normal = normal, .normal_weight = 1, .offset_weight = kSettledOffsetWeight});
  }
  parallel_for(std::ssize(searched),
               [&](std::int64_t i) { targets[searched[i]] = choose_target(profiles[i], costs[searched[i]], offsets); });
  return targets;
}

}  // namespace vrecon::specular
