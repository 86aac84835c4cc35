#include <vrecon/core/parallel.hpp>

#include "specular/normals/normal_modes.hpp"
#include "specular/refinement/oxholm/oxholm.hpp"

namespace vrecon::specular::oxholm {
namespace {

// This order of HEALPix has 3,072 directions, and the candidates are those within 55 degrees of the vertex's normal.
constexpr int kGaussianHealpixOrder = 4;
constexpr int kCandidateCount = 656;

constexpr float kGaussianSigma = 0.5f;  ///< The standard deviation of the logarithm of each channel's light.

/// A view that would see a candidate from behind counts as if each channel were off by a factor of e.
constexpr float kBackFacingSquaredResidual = 3;

Vec3 log_light(const Vec3& tone) {
  constexpr float kMinLight = 1e-3f;  // This keeps the logarithm of black finite.
  return (light_of(tone).array() + kMinLight).log();
}

/// Returns the logarithm of the surroundings' light, on an octahedral map of the world's directions.
Image<Vec3> log_surroundings(const SolverState& state) {
  constexpr float kBlurRad = 0.02f;
  const Image<std::uint32_t> packed = pack_environment(state.environment, kBlurRad);
  Image<Vec3> logs(packed.width, packed.height);
  std::ranges::transform(packed.pixels, logs.pixels.begin(),
                         [](std::uint32_t texel) { return log_light(unpack_tone(texel)); });
  return logs;
}

Eigen::ArrayXf sum_squared_residuals(const Probe& probe, const Directions& candidates,
                                     const Image<Vec3>& surroundings) {
  const Eigen::Matrix3Xf normals = probe.world_from_cone * candidates.transpose();
  Eigen::ArrayXf sums = Eigen::ArrayXf::Zero(kCandidateCount);
  for (const Probe::ViewSample& sample : std::span(probe.view_samples).first(probe.view_count)) {
    const Vec3 observed = log_light(sample.tones[0]);
    const Vec3 ceiling = log_light(sample.ceiling);
    for (int c = 0; c < kCandidateCount; ++c) {
      const float cosine = -sample.ray.dot(normals.col(c));
      const Vec2 position = probe.map_position(sample.ray + 2 * cosine * normals.col(c));
      const Vec3& predicted = surroundings.pixels[octahedral_cell(position, surroundings.width)];
      sums[c] += cosine > 0 ? (predicted.cwiseMin(ceiling) - observed).squaredNorm() : kBackFacingSquaredResidual;
    }
  }
  return sums;
}

}  // namespace

std::vector<VertexTarget> gaussian_normals(const SolverState& state, const Mirror& mirror) {
  const Directions candidates = healpix_cap(kGaussianHealpixOrder, kCandidateCount);
  const Image<Vec3> surroundings = log_surroundings(state);
  std::vector<Modes> modes(mirror.mesh().vertices.size());
  parallel_for(std::ssize(modes), [&](std::int64_t v) {
    const Probe probe = mirror.probe(state, int(v));
    const Eigen::ArrayXf sums = sum_squared_residuals(probe, candidates, surroundings);
    // This likelihood cannot tell that all normals fit badly, so any vertex that is seen trusts its best one fully.
    const float peak = probe.view_count > 0 ? kConfidentLogDensity : 0;
    modes[v] =
        find_modes(peak - (sums - sums.minCoeff()) / (2 * square(kGaussianSigma)), candidates, probe.world_from_cone);
  });
  return choose_modes(mirror.mesh(), modes);
}

}  // namespace vrecon::specular::oxholm
