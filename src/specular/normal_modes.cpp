#include "specular/normal_modes.hpp"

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
  const float apart = std::cos(10 * kPi / 180);
  Modes modes;
  for (Mode& mode : modes) {
    int best = 0;
    mode.log_density = log_density.maxCoeff(&best);
    const Vec3 local = directions.row(best);
    mode.normal = world_from_cone * local;
    log_density = ((directions.topRows(log_density.size()) * local).array() > apart).select(-1e9f, log_density);
  }
  return modes;
}

std::vector<VertexTarget> choose_modes(const Mesh& mesh, const std::vector<Modes>& modes) {
  constexpr float kSmoothness = 3, kCrease = 0.4f;
  const Adjacency adjacency(mesh);
  std::vector<VertexTarget> wishes(modes.size());
  for (int sweep = 0; sweep < 6; ++sweep) {
    const std::vector<VertexTarget> before = wishes;
    parallel_for(std::ssize(wishes), [&](std::int64_t v) {
      const Mode& best = *std::ranges::max_element(modes[v], {}, [&](const Mode& mode) {
        float score = mode.log_density;
        for (const int next : adjacency.of(v)) {
          score -= kSmoothness * before[next].normal_weight *
                   std::min((mode.normal - before[next].normal).norm() / kCrease, 1.0f);
        }
        return score;
      });
      wishes[v] = {best.normal, 0, clamp(best.log_density / kSureLogDensity, 0, 1), 0};
    });
  }
  return wishes;
}

}  // namespace vrecon::specular
