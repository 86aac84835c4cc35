#include "specular/normal_distribution.hpp"

#include <vrecon/core/parallel.hpp>

#include "specular/densities.hpp"
#include "specular/normal_modes.hpp"

namespace vrecon::specular {
namespace {

// The t-distribution's degrees of freedom and its scale in tones are those of the paper's supplement.
constexpr float kNu = 0.01f;
constexpr float kSigma = 0.01f;

/// An uninformative view costs as much as a residual of 0.12 tones.
constexpr float kUninformativeTerm = square(0.12f);

constexpr float kSurroundingsBlurRad = 0.01f;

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

/// Converts the costs from ScoreNormals to log-densities, such that a normal for which no view is informative has 0.
LogDensities to_log_densities(std::span<const Probe> probes, const Buffer<float>& costs) {
  LogDensities log_densities = LogDensities::Zero(kScoredCount, kVerticesPerBatch);
  for (std::int64_t i = 0; i < std::ssize(probes); ++i) {
    const float uninformative_cost = float(probes[i].view_count) * std::log(kUninformativeTerm);
    log_densities.col(i) =
        (kNu + 3) / 2 * (uninformative_cost - Eigen::ArrayXf::Map(&costs[i * kScoredCount], kScoredCount));
  }
  return log_densities;
}

}  // namespace

std::vector<VertexTarget> representative_normals(const Scene& scene, const Mirror& mirror, float blur_rad) {
  const Directions directions = healpix_cap(kHealpixOrder, kScoredCount);
  const BlurMatrix blur = von_mises_fisher_blur(directions, blur_rad);
  const DeviceImage<std::uint32_t> surroundings(scene.device, scene.surroundings.pack(kSurroundingsBlurRad));
  const Buffer<float> candidates(scene.device, std::span(directions.data(), directions.size()));
  const ScoreNormals kernel{.surroundings = surroundings.view(),
                            .candidates = candidates.data(),
                            .candidate_count = kScoredCount,
                            .noise_floor = kNu * square(kSigma),
                            .uninformative_term = kUninformativeTerm};

  std::vector<Modes> modes(mirror.mesh().vertices.size());
  parallel_ranges(std::ssize(modes), kVerticesPerBatch, [&](std::int64_t begin, std::int64_t end) {
    std::vector<Probe> probes;
    probes.reserve(end - begin);
    for (std::int64_t v = begin; v < end; ++v) probes.push_back(mirror.probe(scene, int(v)));
    const LogDensities log_densities = to_log_densities(probes, ProbeBatch(scene.device, probes).score(kernel));
    const LogDensities blurred_densities = blur * log_densities;
    for (std::int64_t i = 0; i < end - begin; ++i) {
      modes[begin + i] = find_modes(blurred_densities.col(i), directions, probes[i].world_from_cone);
    }
  });
  return choose_modes(mirror.mesh(), modes);
}

}  // namespace vrecon::specular
