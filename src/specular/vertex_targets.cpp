#include "specular/vertex_targets.hpp"

#include <vrecon/core/parallel.hpp>

#include "specular/mirror.hpp"

namespace vrecon::specular {

void fit_wishes(SurfaceFit& fit, const Mesh& mesh, std::span<const VertexTarget> wishes,
                std::span<const Anchor> anchors, const Stiffness& stiffness) {
  constexpr float kTiltNoise = 0.08f, kOffsetNoise = 1.5f;
  std::vector<Evidence> evidence(mesh.faces.size());
  for (int round = 0; round < 3; ++round) {
    // At first nothing is known about which wishes are wrong, and all count alike.
    const float doubt = round == 0 ? 0 : 1;
    parallel_for(std::ssize(evidence), [&](std::int64_t f) {
      const Vec3 area = mesh.area_vector(mesh.faces[f]), change = fit.change(int(f));
      const Eigen::Matrix3f frame = frame_about(area.normalized());
      Vec3 weights = Vec3::Zero(), pull = Vec3::Zero();
      for (const int v : mesh.faces[f]) {
        const VertexTarget& wish = wishes[v];
        const Vec3 local = frame.transpose() * wish.normal;
        Vec3 target;
        target << wish.offset * fit.directions()[v].dot(frame.col(2)), local.head<2>() / std::max(local.z(), 0.5f);
        const Vec3 miss = doubt * (target - change);
        const float tilt = wish.normal_weight / (square(kTiltNoise) + miss.tail<2>().squaredNorm());
        const Vec3 weight(wish.offset_weight / (kOffsetNoise * std::hypot(kOffsetNoise, miss[0])), tilt, tilt);
        weights += weight;
        pull += weight.cwiseProduct(target);
      }
      evidence[f] = {(area.norm() / 3 * weights).asDiagonal(), area.norm() / 3 * pull};
    });
    fit.solve(evidence, anchors, stiffness);
  }
}

}  // namespace vrecon::specular
