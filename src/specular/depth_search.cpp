#include "specular/depth_search.hpp"

#include <vrecon/core/parallel.hpp>

namespace vrecon::specular {
namespace {

using Costs = Eigen::Array<float, kMaxDepths, 1>;

// A view that says nothing costs as much as one that is off by kSilentTone: more than a match, less than a miss.
constexpr float kToneNoise = 0.01f, kSilentTone = 0.1f;

/// Normals spread evenly about the z axis, and the surroundings blurred to match their spacing.
struct Cone {
  Eigen::Matrix<float, Eigen::Dynamic, 3> normals;
  Buffer<float> candidates;
  DeviceImage<std::uint32_t> surroundings;

  Cone(int count, float angle_rad, const Scene& scene, const Environment& environment)
      : normals(count, 3),
        surroundings(scene.device, environment.pack(scene.placement, 1.3f * angle_rad / std::sqrt(float(count)))) {
    for (int i = 0; i < count; ++i) {
      const float z = 1 - (1 - std::cos(angle_rad)) * float(i) / float(count),
                  turn = float(i) * kPi * (3 - std::sqrt(5.0f));
      normals.row(i) << std::sqrt(1 - z * z) * std::cos(turn), std::sqrt(1 - z * z) * std::sin(turn), z;
    }
    candidates = {scene.device, std::span<const float>(normals.data(), normals.size())};
  }

  ScoreNormals kernel() const {
    return {.surroundings = surroundings.view(),
            .candidates = candidates.data(),
            .count = int(normals.rows()),
            .floor = square(kToneNoise),
            .variance_weight = 0.5f,
            .silence = square(kSilentTone),
            .depths = kMaxDepths};
  }
};

/// Three outward, one at the vertex, and the rest inward, further and further apart.
Costs spread_offsets(float reach) {
  constexpr int kOutward = 3;
  constexpr float kLeastStep = 1;
  const float growth =
      std::max(0.0f, reach - kLeastStep * (kMaxDepths - 1 - kOutward)) / square(kMaxDepths - 1 - kOutward);
  const Costs steps = Costs::LinSpaced(kOutward, kOutward + 1 - kMaxDepths);
  return steps * (kLeastStep + growth * steps.abs());
}

/// The best normal at each depth, and its cost against that of views that all say nothing.
struct Column {
  Costs costs = Costs::Zero();
  std::array<Vec3, kMaxDepths> normals;
};

constexpr int kWide = 256, kNarrow = 32;
constexpr float kWideRad = 0.9f, kNarrowRad = 0.1f;

void search_columns(Device device, std::span<const Probe> probes, const Cone& wide, const Cone& narrow,
                    std::span<Column> columns) {
  constexpr float kTiltCost = 6;  // For each 1 - cosine: of equal normals, the least change wins.
  const ProbeBatch batch(device, probes);
  const Eigen::Array<float, kWide, 1> tilt_costs = kTiltCost * (1 - wide.normals.col(2).array());
  const Buffer<float> wide_costs = batch.score(wide.kernel());
  std::vector<Eigen::Matrix3f> cones(probes.size() * kMaxDepths);
  int best = 0;
  for (std::int64_t i = 0; i < std::ssize(cones); ++i) {
    (Eigen::Array<float, kWide, 1>::Map(&wide_costs[i * kWide]) + tilt_costs).eval().minCoeff(&best);
    cones[i] = frame_about(probes[i / kMaxDepths].world_from_cone * wide.normals.row(best).transpose());
  }
  const Buffer<float> narrow_costs = batch.score(narrow.kernel(), cones);
  for (std::int64_t i = 0; i < std::ssize(cones); ++i) {
    const Probe& probe = probes[i / kMaxDepths];
    const float least = Eigen::Array<float, kNarrow, 1>::Map(&narrow_costs[i * kNarrow]).minCoeff(&best);
    const Vec3& normal = columns[i / kMaxDepths].normals[i % kMaxDepths] =
        cones[i] * narrow.normals.row(best).transpose();
    columns[i / kMaxDepths].costs[i % kMaxDepths] = least - float(probe.glance_count) * std::log(square(kSilentTone)) +
                                                    kTiltCost * (1 - normal.dot(probe.world_from_cone.col(2)));
  }
}

/// Depths on the far side of the object, or outside a mask, are no better than silence.
void rule_out(const Scene& scene, const Mirror& mirror, const Vec3& point, const Vec3& direction, const Costs& offsets,
              Costs& costs) {
  const auto far_side = mirror.rays().cast(point - 0.5f * direction, -direction);
  float room = 1e9f;
  for (const View& view : scene.views) room = std::min(room, view.inside(point, scene.margin_px));
  for (int k = 0; k < kMaxDepths; ++k) {
    const bool through = far_side && offsets[k] < -0.8f * far_side->distance - 0.5f;
    costs[k] = through || offsets[k] > 1.5f * std::max(room, 0.0f) + 1.5f ? 0 : std::min(costs[k], 0.0f);
  }
}

void smooth_costs(const Mesh& mesh, std::vector<Costs>& costs) {
  const Adjacency adjacency(mesh);
  for (int pass = 0; pass < 3; ++pass) {
    const std::vector<Costs> before = costs;
    parallel_for(std::ssize(costs), [&](std::int64_t v) {
      for (const int next : adjacency.of(v)) costs[v] += before[next];
      costs[v] /= float(adjacency.of(v).size() + 1);
    });
  }
}

/// The offset is trusted as far as the other depths are clearly worse, and both as far as the views beat silence.
VertexTarget choose(const Column& column, const Costs& smoothed, const Costs& offsets) {
  constexpr float kMoveCost = 0.02f, kLeastGain = 2, kSureGain = 14;
  int best = 0;
  const float least = (smoothed + kMoveCost * offsets.abs()).minCoeff(&best);
  const Costs likelihood = (1.5f * (least - smoothed)).exp();
  const Costs near = ((Costs::LinSpaced(0, kMaxDepths - 1) - float(best)).abs() < 1.5f).cast<float>() * likelihood;
  const float offset = (near * offsets).sum() / near.sum();
  const float variance = (likelihood * (offsets - offset).square()).sum() / likelihood.sum();
  const float trust = clamp((-column.costs[best] - kLeastGain) / (kSureGain - kLeastGain), 0, 1);
  return {column.normals[best], offset, trust, trust / (1 + variance / (1 + square(0.2f * offset)))};
}

}  // namespace

std::vector<VertexTarget> search_depths(const Scene& scene, const Environment& environment, const Mirror& mirror,
                                        std::span<const Vec3> directions, float reach) {
  const Mesh& mesh = mirror.mesh();
  const Cone wide(kWide, kWideRad, scene, environment), narrow(kNarrow, kNarrowRad, scene, environment);
  const Costs offsets = spread_offsets(reach);
  std::vector<Column> columns(mesh.vertices.size());
  std::vector<Costs> costs(columns.size());
  parallel_ranges(std::ssize(columns), ProbeBatch::size_for(scene.device), [&](std::int64_t begin, std::int64_t end) {
    std::vector<Probe> probes;
    probes.reserve(end - begin);
    for (std::int64_t v = begin; v < end; ++v) probes.push_back(mirror.probe(scene, int(v), directions[v], offsets));
    search_columns(scene.device, probes, wide, narrow, std::span(columns).subspan(begin));
    for (std::int64_t v = begin; v < end; ++v) {
      rule_out(scene, mirror, mesh.vertices[v], directions[v], offsets, columns[v].costs);
      costs[v] = columns[v].costs;
    }
  });
  smooth_costs(mesh, costs);
  std::vector<VertexTarget> wishes(columns.size());
  parallel_for(std::ssize(wishes), [&](std::int64_t v) { wishes[v] = choose(columns[v], costs[v], offsets); });
  return wishes;
}

}  // namespace vrecon::specular
