#pragma once

#include "core/team.hpp"
#include "fusion/tracking.hpp"

namespace vrecon {

/// A wish that a moved surfel lie on a plane. A weight of 0 is no wish.
struct PlaneMatch {
  Vec3 normal = Vec3::Zero();
  float distance_m = 0;  ///< From the plane to the surfel as it is moved now, along the normal.
  float weight = 0;
};

/// The linearised problem: least squares over rows for matches and for edges. Its matrix is never formed. Vectors are
/// padded to four numbers, which is what the processor's hold.
struct Equations {
  using Vec4 = Eigen::Vector4f;
  using Twist = Eigen::Vector<float, 8>;  ///< A node's turn, then its shift.

  struct EdgeRow {
    Vec4 lever;  ///< Where the node's motion would put its neighbour, relative to the node.
    float weight;
    int to;
  };
  struct NodeRows {
    Twist residual, eased, product, solution;
    Eigen::Matrix4f turn_ease, shift_ease;  ///< The preconditioner: the inverses of the matrix's diagonal blocks.
  };

  Twist* slopes = nullptr;   ///< Four for each sample: by each of its nodes.
  float* changes = nullptr;  ///< For each sample, how far off its row is.
  EdgeRow* edges = nullptr;  ///< Node::kMaxEdges for each node, as are the forces.
  Vec4* forces = nullptr;
  NodeRows* nodes = nullptr;
  Twist* directions = nullptr;
};

/// A rigid motion for each node of a graph (embedded deformation).
struct Deformation {
  GraphView graph;
  Warp* motions = nullptr;
  Equations equations;

  VRECON_HOST_DEVICE static Vec3 move(const Warp& warp, const Vec3& point_m) {
    return warp.leftCols<3>() * point_m + warp.col(3);
  }

  /// The blend of the nodes' motions at an anchor.
  VRECON_HOST_DEVICE Warp warp(int anchor) const {
    const Anchor& held = graph.anchors[anchor];
    Warp blend = Warp::Zero();
    for (int k = 0; k < 4; ++k) blend += held.weights[k] * motions[held.nodes[k]];
    return blend;
  }

  VRECON_HOST_DEVICE Surfel moved(int anchor) const {
    const Surfel& surfel = graph.surfels.data[graph.anchors[anchor].surfel];
    const Warp blend = warp(anchor);
    return {move(blend, surfel.point_m), blend.leftCols<3>() * surfel.normal, surfel.noise_m};
  }

  /// Takes over the motion of another graph on the same surface.
  template <class Team>
  VRECON_HOST_DEVICE void start_from(const Team& team, const Deformation& coarser) const {
    team.each(graph.node_count, [&](int n) {
      const Warp blend = coarser.warp(graph.anchor_numbers[graph.nodes[n].first_surfel]);
      const Eigen::Matrix3f linear = blend.leftCols<3>();
      set_motion(n, Eigen::Quaternionf(linear).normalized().toRotationMatrix(), move(blend, graph.nodes[n].rest_m));
    });
  }

  /// One Gauss-Newton step on `match(moved surfel)` of each sample, plus `stiffness` times an as-rigid-as-possible
  /// term. An edge that is stretched far counts for little, so parts that are wrongly joined can still part.
  template <class Team, class Match>
  VRECON_HOST_DEVICE void improve(const Team& team, float stiffness, const Match& match) const {
    team.each(graph.samples(), [&](int s) { add_match(s, match(moved(s * graph.every))); });
    team.each(graph.node_count, [&](int n) { add_edges(n, stiffness); });
    solve(team);
    team.each(graph.node_count, [&](int n) {
      const Twist& twist = equations.nodes[n].solution;
      const Eigen::Quaternionf step(1, twist[0] / 2, twist[1] / 2, twist[2] / 2);
      set_motion(n, step.normalized().toRotationMatrix() * motions[n].leftCols<3>(), place_m(n) + twist.segment<3>(4));
    });
  }

 private:
  using Vec4 = Equations::Vec4;
  using Twist = Equations::Twist;

  static constexpr int kSolverSteps = 8;
  static constexpr float kTearM = 0.012f;
  static constexpr float kShiftDamping = 0.02f, kTurnDamping = 1e-4f;  // Hold still what nothing constrains.

  VRECON_HOST_DEVICE static Vec4 padded(const Vec3& v) { return {v.x(), v.y(), v.z(), 0}; }
  VRECON_HOST_DEVICE Vec3 place_m(int n) const { return move(motions[n], graph.nodes[n].rest_m); }
  VRECON_HOST_DEVICE Vec3 lever(int n, const Vec3& point_m) const {
    return motions[n].leftCols<3>() * (point_m - graph.nodes[n].rest_m);
  }

  VRECON_HOST_DEVICE void set_motion(int n, const Eigen::Matrix3f& turn, const Vec3& to_m) const {
    motions[n].leftCols<3>() = turn;
    motions[n].col(3) = to_m - turn * graph.nodes[n].rest_m;
  }

  VRECON_HOST_DEVICE void add_match(int sample, const PlaneMatch& match) const {
    const Anchor& anchor = graph.anchors[sample * graph.every];
    const float root = sqrtf(match.weight);
    for (int k = 0; k < 4; ++k) {
      const Vec4 shift = root * anchor.weights[k] * padded(match.normal);
      Twist& slope = equations.slopes[4 * sample + k];
      slope.head<4>() = padded(lever(anchor.nodes[k], graph.surfels.data[anchor.surfel].point_m)).cross3(shift);
      slope.tail<4>() = shift;
    }
    equations.changes[sample] = -root * match.distance_m;
  }

  VRECON_HOST_DEVICE void add_edges(int n, float stiffness) const {
    for (int e = 0; e < graph.nodes[n].edges; ++e) {
      const int to = graph.nodes[n].neighbours[e], row = Node::kMaxEdges * n + e;
      const Vec3 reach = lever(n, graph.nodes[to].rest_m), miss_m = place_m(n) + reach - place_m(to);
      const float weight = stiffness / (1 + miss_m.squaredNorm() / square(kTearM));
      equations.edges[row] = {padded(reach), weight, to};
      equations.forces[row] = -weight * padded(miss_m);
    }
  }

  /// The transposed matrix times the changes and forces, at one node.
  VRECON_HOST_DEVICE Twist gather(int n) const {
    Twist sum = Twist::Zero();
    for (int h = graph.starts[n]; h < graph.starts[n + 1]; ++h)
      sum += equations.changes[unsigned(graph.holds[h]) / 4] * equations.slopes[graph.holds[h]];
    for (int e = 0; e < graph.nodes[n].edges; ++e) {
      const int row = Node::kMaxEdges * n + e;
      sum.head<4>() += equations.edges[row].lever.cross3(equations.forces[row]);
      sum.tail<4>() += equations.forces[row] - equations.forces[graph.nodes[n].returns[e]];
    }
    return sum;
  }

  /// Of a symmetric matrix's first three rows and columns, with `damping` on the diagonal.
  VRECON_HOST_DEVICE static Eigen::Matrix4f inverse(Eigen::Matrix4f matrix, float damping) {
    for (int i = 0; i < 3; ++i) matrix(i, i) += damping;
    Eigen::Matrix4f result = Eigen::Matrix4f::Zero();
    for (int i = 0; i < 3; ++i) result.col(i) = Vec4(matrix.col((i + 1) % 3)).cross3(Vec4(matrix.col((i + 2) % 3)));
    return result / result.col(0).dot(matrix.col(0));
  }

  VRECON_HOST_DEVICE void start_solving(int n) const {
    Eigen::Matrix4f turn = Eigen::Matrix4f::Zero(), shift = Eigen::Matrix4f::Zero();
    for (int h = graph.starts[n]; h < graph.starts[n + 1]; ++h) {
      const Twist& slope = equations.slopes[graph.holds[h]];
      turn += slope.head<4>().lazyProduct(slope.head<4>().transpose());
      shift += slope.tail<4>().lazyProduct(slope.tail<4>().transpose());
    }
    float turn_damping = kTurnDamping, shift_damping = kShiftDamping;
    for (int e = 0; e < graph.nodes[n].edges; ++e) {
      const Equations::EdgeRow& row = equations.edges[Node::kMaxEdges * n + e];
      turn -= (row.weight * row.lever).lazyProduct(row.lever.transpose());
      turn_damping += row.weight * row.lever.squaredNorm();
      shift_damping += row.weight + equations.edges[graph.nodes[n].returns[e]].weight;
    }
    equations.nodes[n] = {gather(n),
                          Twist::Zero(),
                          Twist::Zero(),
                          Twist::Zero(),
                          inverse(turn, turn_damping),
                          inverse(shift, shift_damping)};
    equations.directions[n].setZero();
  }

  /// Sets the changes and forces to the matrix times the directions.
  template <class Team>
  VRECON_HOST_DEVICE void multiply(const Team& team) const {
    const Twist* x = equations.directions;
    team.each(graph.samples(), [&](int s) {
      Twist terms = Twist::Zero();
      for (int k = 0; k < 4; ++k)
        terms += equations.slopes[4 * s + k].cwiseProduct(x[graph.anchors[s * graph.every].nodes[k]]);
      equations.changes[s] = terms.sum();
    });
    team.each(graph.node_count, [&](int n) {
      const Vec4 turn = x[n].head<4>(), shift = x[n].tail<4>();
      for (int row = Node::kMaxEdges * n, end = row + graph.nodes[n].edges; row < end; ++row) {
        const Equations::EdgeRow& edge = equations.edges[row];
        equations.forces[row] = edge.weight * (turn.cross3(edge.lever) + shift - x[edge.to].tail<4>());
      }
    });
  }

  /// By preconditioned conjugate gradients.
  template <class Team>
  VRECON_HOST_DEVICE void solve(const Team& team) const {
    Twist* directions = equations.directions;
    team.each(graph.node_count, [&](int n) { start_solving(n); });
    float last_size = 1, length = 0;
    for (int step = 0;; ++step) {
      const float size = team_sum(team, graph.node_count, 0.0f, [&](int n) {
        Equations::NodeRows& rows = equations.nodes[n];
        rows.solution += length * directions[n];
        rows.residual -= length * rows.product;
        rows.eased.head<4>() = rows.turn_ease.lazyProduct(rows.residual.head<4>());
        rows.eased.tail<4>() = rows.shift_ease.lazyProduct(rows.residual.tail<4>());
        return rows.residual.dot(rows.eased);
      });
      if (step == kSolverSteps || !(size > 1e-12f)) return;
      team.each(graph.node_count,
                [&](int n) { directions[n] = equations.nodes[n].eased + size / last_size * directions[n]; });
      multiply(team);
      last_size = size;
      length = size / team_sum(team, graph.node_count, 0.0f, [&](int n) {
                 Twist& product = equations.nodes[n].product = gather(n);
                 product.head<4>() += float{kTurnDamping} * directions[n].head<4>();
                 product.tail<4>() += float{kShiftDamping} * directions[n].tail<4>();
                 return product.dot(directions[n]);
               });
    }
  }
};

}  // namespace vrecon
