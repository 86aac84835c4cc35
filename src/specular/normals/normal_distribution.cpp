#include "specular/normals/normal_distribution.hpp"

#include <Eigen/SparseCore>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "geometry/triangle_tree.hpp"
#include "specular/normals/normal_modes.hpp"

namespace vrecon::specular {
namespace {

// This order of HEALPix has 12,288 directions, 1.8 degrees apart. Those within 70 degrees of the vertex's normal are
// scored. Only those within 55 degrees can become modes, so that the blur around each has scored directions to read.
constexpr int kHealpixOrder = 5;
constexpr int kScoredCount = 4048;
constexpr int kEligibleCount = 2624;

/// The log-densities of this many vertices are blurred in one matrix product.
constexpr int kVerticesPerBatch = 16;

using BlurMatrix = Eigen::SparseMatrix<float, Eigen::RowMajor>;

/// Holds a row for each direction, and a column for each vertex of a batch.
using LogDensities = Eigen::Matrix<float, Eigen::Dynamic, kVerticesPerBatch, Eigen::RowMajor>;

/// Returns the matrix that blurs values on the scored directions into values on the eligible ones, with a normalised
/// von Mises-Fisher kernel.
BlurMatrix von_mises_fisher_blur(const Directions& directions, float blur_rad) {
  constexpr float kCutoffDeviations = 2.5f;
  const float kappa = 1 / square(blur_rad);
  const float min_cosine = std::cos(kCutoffDeviations * blur_rad);
  BlurMatrix blur(kEligibleCount, kScoredCount);
  for (int i = 0; i < kEligibleCount; ++i) {
    const Eigen::VectorXf cosines = directions * directions.row(i).transpose();
    blur.startVec(i);
    for (int j = 0; j < kScoredCount; ++j) {
      if (cosines[j] > min_cosine) blur.insertBack(i, j) = float(std::exp(log_von_mises_fisher(cosines[j], kappa)));
    }
  }
  blur.finalize();
  for (int i = 0; i < kEligibleCount; ++i) blur.row(i) /= blur.row(i).sum();
  return blur;
}

}  // namespace

/// Evaluates the log-density on HEALPix directions, and blurs it on the sphere.
class NormalScorer {  // NOLINT(misc-use-internal-linkage): NormalDistribution::Contents holds one.
 public:
  NormalScorer(const SolverState& state, const NormalOptions& options)
      : options_(options),
        device_(state.device),
        blur_(von_mises_fisher_blur(directions, options.blur_deg * kPi / 180)),
        environment_(device_, pack_environment(state.environment, options.environment_blur_rad)),
        candidates_(device_, std::span(directions.data(), directions.size())) {}

  const Directions directions = healpix_cap(kHealpixOrder, kScoredCount);

  /// Takes at most kVerticesPerBatch probes. The result has a row for each of the eligible directions.
  LogDensities score(std::span<const Probe> probes) const {
    const float uninformative_term = square(options_.uninformative_residual);
    const Buffer<float> costs = ProbeBatch(device_, probes)
                                    .score({.surroundings = environment_.view(),
                                            .candidates = candidates_.data(),
                                            .candidate_count = kScoredCount,
                                            .noise_floor = options_.nu * square(options_.sigma),
                                            .uninformative_term = uninformative_term});
    LogDensities log_densities = LogDensities::Zero(kScoredCount, kVerticesPerBatch);
    for (std::int64_t i = 0; i < std::ssize(probes); ++i) {
      const float uninformative_cost = float(probes[i].view_count) * std::log(uninformative_term);
      log_densities.col(i) =
          (options_.nu + 3) / 2 * (uninformative_cost - Eigen::ArrayXf::Map(&costs[i * kScoredCount], kScoredCount));
    }
    return blur_ * log_densities;
  }

 private:
  NormalOptions options_;
  Device device_;
  BlurMatrix blur_;
  DeviceImage<std::uint32_t> environment_;
  Buffer<float> candidates_;
};

std::vector<VertexTarget> representative_normals(const SolverState& state, const Mirror& mirror,
                                                 const NormalOptions& options) {
  const NormalScorer scorer(state, options);
  std::vector<Modes> modes(mirror.mesh().vertices.size());
  parallel_ranges(std::ssize(modes), kVerticesPerBatch, [&](std::int64_t begin, std::int64_t end) {
    std::vector<Probe> probes;
    probes.reserve(end - begin);
    for (std::int64_t v = begin; v < end; ++v) probes.push_back(mirror.probe(state, int(v)));
    const LogDensities densities = scorer.score(probes);
    for (std::int64_t i = 0; i < end - begin; ++i)
      modes[begin + i] = find_modes(densities.col(i), scorer.directions, probes[i].world_from_cone);
  });
  return choose_modes(mirror.mesh(), modes);
}

struct NormalDistribution::Contents {
  SolverState state;
  Mesh mesh;
  NormalOptions options;
  Mirror mirror{mesh};
  TriangleTree tree{mesh};
  NormalScorer scorer{state, options};
};

NormalDistribution::NormalDistribution(Model model, Mesh mesh, const NormalOptions& options, Device device) {
  validate(model);
  validate(model.views, mesh);
  check_settings(options);
  SolverState state{std::move(model), resolve(device), options.inter_reflections};
  state.update_tones(/*blur_px=*/0);
  contents_ = std::make_shared<const Contents>(std::move(state), std::move(mesh), options);
}

NormalDensities NormalDistribution::at(const Vec3& point) const {
  const auto& [state, mesh, options, mirror, tree, scorer] = *contents_;
  const TriangleTree::Closest closest = tree.closest(point, state.views.radius);
  if (!point.allFinite() || closest.face < 0) {
    throw Error("the point ({}, {}, {}) is far from the mesh; expected the scene's coordinates", point.x(), point.y(),
                point.z());
  }
  Vec3 normal = Vec3::Zero();
  for (const int v : mesh.faces[closest.face]) normal += mirror.normals()[v];
  normal.normalize();
  const Probe probe = mirror.probe(state, point, closest.point_m, normal, normal, std::array{0.0f});
  const LogDensities densities = scorer.score({&probe, 1});
  NormalDensities result;
  for (int i = 0; i < kEligibleCount; ++i) {
    result.normals.emplace_back(probe.world_from_cone * scorer.directions.row(i).transpose());
    result.log_densities.push_back(densities(i, 0));
  }
  return result;
}

std::vector<VertexNormal> NormalDistribution::vertex_normals() const {
  std::vector<VertexNormal> normals;
  for (const VertexTarget& target : representative_normals(contents_->state, contents_->mirror, contents_->options))
    normals.push_back({target.normal, target.normal_weight});
  return normals;
}

}  // namespace vrecon::specular
