#include "specular/normals/normal_modes.hpp"

#include <healpix_cxx/healpix_base.h>

#include <vrecon/core/parallel.hpp>

namespace vrecon::specular {

Directions healpix_cap(int order, int count) {
  const Healpix_Base sphere(order, RING);
  Directions directions(count, 3);
  for (int i = 0; i < count; ++i) {
    const vec3 direction = sphere.pix2vec(i);
    directions.row(i) << float(direction.x), float(direction.y), float(direction.z);
  }
  return directions;
}

Modes find_modes(Eigen::ArrayXf log_density, const Directions& directions, const Eigen::Matrix3f& world_from_cone) {
  constexpr float kMinSeparationDeg = 10;
  constexpr float kSuppressed = -1e9f;
  const float max_cosine = std::cos(kMinSeparationDeg * kPi / 180);
  Modes modes;
  for (Mode& mode : modes) {
    int best = 0;
    mode.log_density = log_density.maxCoeff(&best);
    const Vec3 peak = directions.row(best);
    mode.normal = world_from_cone * peak;

    // The directions around this peak are suppressed, so that the next maximum is another peak.
    const Eigen::VectorXf cosines = directions.topRows(log_density.size()) * peak;
    log_density = (cosines.array() > max_cosine).select(kSuppressed, log_density);
  }
  return modes;
}

std::vector<VertexTarget> choose_modes(const Mesh& mesh, const std::vector<Modes>& modes) {
  constexpr float kSmoothness = 3;         // The most log-density that one neighbour can outweigh.
  constexpr float kCreaseDistance = 0.4f;  // Unit normals this far apart, about 23 degrees, count as a crease.
  constexpr int kSweeps = 6;
  const Adjacency adjacency(mesh);

  // All weights start at 0, so the first sweep takes each vertex's highest mode.
  std::vector<VertexTarget> targets(modes.size());
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    const std::vector<VertexTarget> previous = targets;
    parallel_for(std::ssize(targets), [&](std::int64_t v) {
      const auto negative_energy = [&](const Mode& mode) {
        float score = mode.log_density;
        for (const int neighbour : adjacency.of(v)) {
          const VertexTarget& other = previous[neighbour];
          const float disagreement = std::min((mode.normal - other.normal).norm() / kCreaseDistance, 1.0f);
          score -= kSmoothness * other.normal_weight * disagreement;
        }
        return score;
      };
      const Mode& best = *std::ranges::max_element(modes[v], {}, negative_energy);
      targets[v] = {.normal = best.normal, .normal_weight = clamp(best.log_density / kConfidentLogDensity, 0, 1)};
    });
  }
  return targets;
}

}  // namespace vrecon::specular
