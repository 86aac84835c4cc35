#include "specular/normal_distribution.hpp"

#include <vrecon/core/parallel.hpp>

#include "specular/densities.hpp"
#include "specular/normal_modes.hpp"

namespace vrecon::specular {
namespace {

constexpr float kNu = 0.01f, kSigma = 0.01f;

// 12,288 directions, 1.8 degrees apart. Their cap is laid on the vertex's normal: 70 degrees are scored, and the inner
// 55 can win.
constexpr int kHealpixOrder = 5, kScored = 4048, kEligible = 2624;
constexpr int kBatch = 16;  // Vertices that are blurred together.

using Kernel = Eigen::SparseMatrix<float, Eigen::RowMajor>;
using Densities = Eigen::Matrix<float, Eigen::Dynamic, kBatch, Eigen::RowMajor>;

Kernel von_mises_fisher_kernel(const Directions& directions, float blur_rad) {
  const float kappa = 1 / square(blur_rad), least_cosine = std::cos(2.5f * blur_rad);
  Kernel kernel(kEligible, kScored);
  for (int i = 0; i < kEligible; ++i) {
    const Eigen::VectorXf cosines = directions * directions.row(i).transpose();
    kernel.startVec(i);
    for (int j = 0; j < kScored; ++j) {
      if (cosines[j] > least_cosine) kernel.insertBack(i, j) = float(std::exp(log_von_mises_fisher(cosines[j], kappa)));
    }
  }
  kernel.finalize();
  for (int i = 0; i < kEligible; ++i) kernel.row(i) /= kernel.row(i).sum();
  return kernel;
}

}  // namespace

std::vector<VertexTarget> representative_normals(const Scene& scene, const Environment& environment,
                                                 const Mirror& mirror, float blur_rad) {
  constexpr float kSilence = square(0.12f);
  const Directions directions = healpix_cap(kHealpixOrder, kScored);
  const Kernel blur = von_mises_fisher_kernel(directions, blur_rad);
  const DeviceImage<std::uint32_t> surroundings(scene.device, environment.pack(scene.placement, 0.01f));
  const Buffer<float> candidates(scene.device, std::span(directions.data(), directions.size()));
  std::vector<Modes> modes(mirror.mesh().vertices.size());
  parallel_ranges(std::ssize(modes), kBatch, [&](std::int64_t begin, std::int64_t end) {
    Densities log_densities = Densities::Zero(kScored, kBatch);
    std::vector<Probe> probes;
    for (std::int64_t v = begin; v < end; ++v)
      probes.push_back(mirror.probe(scene, int(v), mirror.normals()[v], std::array{0.0f}));
    const Buffer<float> costs =
        ProbeBatch(scene.device, probes)
            .score({surroundings.view(), candidates.data(), kScored, kNu * square(kSigma), 0, kSilence});
    // Densities are taken over that of views that all say nothing.
    for (std::int64_t i = 0; i < end - begin; ++i) {
      log_densities.col(i) =
          (kNu + 3) / 2 *
          (float(probes[i].glance_count) * std::log(kSilence) - Eigen::ArrayXf::Map(&costs[i * kScored], kScored));
    }
    const Densities blurred = blur * log_densities;
    for (std::int64_t v = begin; v < end; ++v)
      modes[v] = find_modes(blurred.col(v - begin), directions, frame_about(mirror.normals()[v]));
  });
  return choose_modes(mirror.mesh(), modes);
}

}  // namespace vrecon::specular
