#pragma once

#include "core/statistics.hpp"
#include "fusion/normal_equations.hpp"

namespace vrecon {

/// A correspondence of the point-to-plane term: a warped surfel should lie on a plane of the other frame.
struct PlaneMatch {
  Vec3 normal = Vec3::Zero();
  float residual_m = 0;  ///< Signed, from the plane to the warped surfel.
  float weight = 0;      ///< The robust weight; 0 if the surfel has no match.
};

/// Returns the rigid motion with this rotation that takes one point to another.
VRECON_HOST_DEVICE inline Warp rigid_warp(const Eigen::Matrix3f& rotation, const Vec3& from_m, const Vec3& to_m) {
  Warp warp;
  warp.leftCols<3>() = rotation;
  warp.col(3) = to_m - rotation * from_m;
  return warp;
}

/// Returns the rotation that a blend of similar rotations stands for.
VRECON_HOST_DEVICE inline Eigen::Matrix3f nearest_rotation(const Eigen::Matrix3f& blend) {
  return Eigen::Quaternionf(blend).normalized().toRotationMatrix();
}

VRECON_HOST_DEVICE inline Warp blend_motions(const SkinningWeights& skinning, const Warp* motions) {
  Warp blend = Warp::Zero();
  for (int k = 0; k < kNodesPerSurfel; ++k) blend += skinning.weights[k] * motions[skinning.nodes[k]];
  return blend;
}

/// A rigid motion T_j for each node of a graph, and the Gauss-Newton step that improves those motions on the energy of
/// tracking.hpp. The Cauchy loss is handled by reweighting: in each step a residual r counts as a square with the
/// weight 1 / (1 + r^2 / c^2).
struct Deformation {
  GraphView graph;
  Warp* motions = nullptr;  ///< One for each node.
  NormalEquations equations;

  /// Returns the blend of the nodes' motions at the i-th valid surfel.
  VRECON_HOST_DEVICE Warp blended_warp(int i) const { return blend_motions(graph.skinning[i], motions); }

  /// Returns the i-th valid surfel as the motions move it.
  VRECON_HOST_DEVICE Surfel warped_surfel(int i) const {
    const Surfel& surfel = graph.surfels.data[graph.skinning[i].surfel];
    const Warp blend = blended_warp(i);
    return {.point_m = warp_point(blend, surfel.point_m),
            .normal = blend.leftCols<3>() * surfel.normal,
            .noise_m = surfel.noise_m};
  }

  /// Starts each node with the motion that another graph on the same surface has there, made rigid.
  template <class Team>
  VRECON_HOST_DEVICE void start_from(const Team& team, const Deformation& coarser) const {
    team.each(graph.node_count, [&](int n) {
      const Warp blend = coarser.blended_warp(graph.skinning_indices[graph.nodes[n].first_surfel]);
      set_motion(n, nearest_rotation(blend.leftCols<3>()), warp_point(blend, graph.nodes[n].rest_m));
    });
  }

  /// Takes one step. `find_match(s)` returns the PlaneMatch of sample s.
  template <class Team, class FindMatch>
  VRECON_HOST_DEVICE void gauss_newton_step(const Team& team, const LinearSolverOptions& solver, float rigidity,
                                            float tear_m, const FindMatch& find_match) const {
    team.each(graph.samples(), [&](int s) { linearise_match(s, find_match(s)); });
    team.each(graph.node_count, [&](int n) { linearise_edges(n, rigidity, tear_m); });
    equations.solve(team, graph, solver);
    team.each(graph.node_count, [&](int n) { apply_twist(n, equations.nodes[n].solution); });
  }

 private:
  using Vec4 = NormalEquations::Vec4;
  using Twist = NormalEquations::Twist;

  /// Returns T_n(g_n), where node n has moved to.
  VRECON_HOST_DEVICE Vec3 node_position_m(int n) const { return warp_point(motions[n], graph.nodes[n].rest_m); }

  /// Returns T_n(p) - T_n(g_n), the arm by which a rotation of node n acts on the point p.
  VRECON_HOST_DEVICE Vec3 lever_m(int n, const Vec3& point_m) const {
    return motions[n].leftCols<3>() * (point_m - graph.nodes[n].rest_m);
  }

  VRECON_HOST_DEVICE void set_motion(int n, const Eigen::Matrix3f& rotation, const Vec3& position_m) const {
    motions[n] = rigid_warp(rotation, graph.nodes[n].rest_m, position_m);
  }

  /// Rotates node n about itself and translates it, as the solver found.
  VRECON_HOST_DEVICE void apply_twist(int n, const Twist& twist) const {
    const Eigen::Quaternionf small_rotation(1, twist[0] / 2, twist[1] / 2, twist[2] / 2);
    set_motion(n, small_rotation.normalized().toRotationMatrix() * motions[n].leftCols<3>(),
               node_position_m(n) + twist.segment<3>(4));
  }

  /// Fills in one sample's row. The jacobian of its residual by the twist of node k is w_k (lever x normal, normal).
  VRECON_HOST_DEVICE void linearise_match(int sample, const PlaneMatch& match) const {
    const SkinningWeights& skinning = graph.sample(sample);
    const float root_weight = sqrtf(match.weight);
    for (int k = 0; k < kNodesPerSurfel; ++k) {
      const Vec4 by_translation = root_weight * skinning.weights[k] * NormalEquations::padded(match.normal);
      const Vec3 lever = lever_m(skinning.nodes[k], graph.surfels.data[skinning.surfel].point_m);
      Twist& jacobian = equations.match_jacobians[kNodesPerSurfel * sample + k];
      jacobian.head<4>() = NormalEquations::padded(lever).cross3(by_translation);
      jacobian.tail<4>() = by_translation;
    }
    equations.match_values[sample] = -root_weight * match.residual_m;
  }

  /// Fills in the rows of the edges that leave node n. An edge's residual is where n's motion would put the neighbour,
  /// less where the neighbour is.
  VRECON_HOST_DEVICE void linearise_edges(int n, float rigidity, float tear_m) const {
    for (int e = 0; e < graph.nodes[n].edge_count; ++e) {
      const int neighbour = graph.nodes[n].neighbours[e], row = edge_index(n, e);
      const Vec3 lever = lever_m(n, graph.nodes[neighbour].rest_m);
      const Vec3 residual_m = node_position_m(n) + lever - node_position_m(neighbour);
      const float weight = rigidity / (1 + residual_m.squaredNorm() / square(tear_m));
      equations.edge_jacobians[row] = {
          .lever = NormalEquations::padded(lever), .weight = weight, .neighbour = neighbour};
      equations.edge_values[row] = -weight * NormalEquations::padded(residual_m);
    }
  }
};

}  // namespace vrecon
