#include "specular/refinement/vertex_targets.hpp"

#include <vrecon/core/parallel.hpp>

#include "specular/meshing/local_geometry.hpp"

namespace vrecon::specular {
namespace {

constexpr float kTiltNoise = 0.08f;   ///< The expected error of a target's normal, in radians.
constexpr float kOffsetNoise = 1.5f;  ///< The expected error of a target's offset, in scene units.
constexpr int kReweightingRounds = 3;

/// Returns the change of a face, as FaceEnergy defines it, that would meet the target of one of its corners.
Vec3 change_toward(const VertexTarget& target, const Vec3& direction, const Eigen::Matrix3f& face_frame) {
  // A tilt is the tangent of an angle. Its divisor is bounded, or a normal near the face's plane would ask for an
  // unbounded tilt.
  constexpr float kMinCosine = 0.5f;
  const Vec3 local_normal = face_frame.transpose() * target.normal;
  Vec3 change;
  change[0] = target.offset * direction.dot(face_frame.col(2));
  change.tail<2>() = local_normal.head<2>() / std::max(local_normal.z(), kMinCosine);
  return change;
}

/// Returns the least-squares weights of a change's three components that the robust losses give at this residual.
Vec3 robust_weights(const VertexTarget& target, const Vec3& residual) {
  const float move_weight = target.offset_weight / (kOffsetNoise * std::hypot(kOffsetNoise, residual[0]));
  const float tilt_weight = target.normal_weight / (square(kTiltNoise) + residual.tail<2>().squaredNorm());
  return {move_weight, tilt_weight, tilt_weight};
}

}  // namespace

void fit_targets(SurfaceFit& fit, const Mesh& mesh, std::span<const VertexTarget> targets,
                 std::span<const VertexConstraint> constraints, const Regularization& regularization) {
  std::vector<FaceEnergy> energies(mesh.faces.size());
  for (int round = 0; round < kReweightingRounds; ++round) {
    // The first round has no solution to tell outliers by, so it weights every target as if its residual were 0.
    const float residual_scale = round == 0 ? 0 : 1;
    parallel_for(std::ssize(energies), [&](std::int64_t f) {
      const Vec3 area = mesh.area_vector(mesh.faces[f]);
      const Eigen::Matrix3f frame = frame_about(area.normalized());
      const Vec3 current_change = fit.face_change(int(f));
      Vec3 diagonal = Vec3::Zero();
      Vec3 rhs = Vec3::Zero();
      for (const int v : mesh.faces[f]) {
        const Vec3 target_change = change_toward(targets[v], fit.directions()[v], frame);
        const Vec3 weights = robust_weights(targets[v], residual_scale * (target_change - current_change));
        diagonal += weights;
        rhs += weights.cwiseProduct(target_change);
      }
      const float corner_area = area.norm() / 3;
      energies[f] = {.hessian = (corner_area * diagonal).asDiagonal(), .rhs = corner_area * rhs};
    });
    fit.solve(energies, constraints, regularization);
  }
}

}  // namespace vrecon::specular
