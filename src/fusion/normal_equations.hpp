#pragma once

#include "core/team.hpp"
#include "fusion/tracking.hpp"

namespace vrecon {

/// The linear system of one Gauss-Newton step on the energy of tracking.hpp. With jacobian J, residuals r, robust
/// weights W and diagonal damping D, the step x minimises (J x + r)^T W (J x + r) + x^T D x, and so solves
///
///     H x = -gradient,   where  H = J^T W J + D  and  gradient = J^T W r.
///
/// J has one row for each sample's match and three for each edge. H is never formed: conjugate gradients need only its
/// product with a vector, which is a pass over the rows (multiply_by_jacobian) and then one over the nodes
/// (multiply_by_transpose). Deformation::gauss_newton_step fills in the rows.
///
/// The struct only points to its arrays. Vectors of three are padded with a 0 to fill a SIMD register.
struct NormalEquations {
  using Vec4 = Eigen::Vector4f;

  /// The six unknowns of one node: a small rotation about the node as a padded rotation vector, then a translation.
  using Twist = Eigen::Vector<float, 8>;

  /// The jacobian of the edge from node i to node j. A step changes the edge's residual by
  /// rotation_i x lever + translation_i - translation_j.
  struct EdgeJacobian {
    Vec4 lever;  ///< From node i to where its motion would put node j.
    float weight;
    int neighbour;  ///< Node j.
  };

  /// One node's share of the vectors of conjugate gradients, and of the block-Jacobi preconditioner.
  struct NodeState {
    Twist residual;        ///< -gradient - H x.
    Twist preconditioned;  ///< The preconditioner times the residual.
    Twist product;         ///< H times the search direction.
    Twist solution;        ///< The step x.

    /// The inverses of the node's two 3 x 3 blocks on the diagonal of H.
    Eigen::Matrix4f rotation_preconditioner, translation_preconditioner;
  };

  /// Each sample has a derivative by each of its nodes' twists. They are scaled by the root of the match's weight.
  Twist* match_jacobians = nullptr;
  EdgeJacobian* edge_jacobians = nullptr;  ///< Each node has room for GraphNode::kMaxEdges.

  /// A weighted value for each row of J, ready for multiply_by_transpose. Before solve() they are the negated
  /// residuals, and during it J times the search direction. A match's value is scaled by the root of its weight, and an
  /// edge's by the whole weight.
  float* match_values = nullptr;
  Vec4* edge_values = nullptr;

  NodeState* nodes = nullptr;
  Twist* directions = nullptr;  ///< The search direction has an array of its own, since every row reads it.

  VRECON_HOST_DEVICE static Vec4 padded(const Vec3& v) { return {v.x(), v.y(), v.z(), 0}; }

  /// Runs preconditioned conjugate gradients from x = 0, and leaves x in the nodes' `solution`.
  template <class Team>
  VRECON_HOST_DEVICE void solve(const Team& team, const GraphView& graph, const LinearSolverOptions& options) const {
    constexpr float kConvergedRho = 1e-12f;
    team.each(graph.node_count, [&](int n) { initialise_node(graph, options, n); });

    // The first turn has no step to take yet, so its alpha and its direction are 0.
    float previous_rho = 1, alpha = 0;
    for (int iteration = 0;; ++iteration) {
      // Step along the direction, precondition the new residual, and find rho = residual . preconditioned.
      const float rho = team_sum(team, graph.node_count, 0.0f, [&](int n) {
        NodeState& node = nodes[n];
        node.solution += alpha * directions[n];
        node.residual -= alpha * node.product;
        node.preconditioned.head<4>() = node.rotation_preconditioner.lazyProduct(node.residual.head<4>());
        node.preconditioned.tail<4>() = node.translation_preconditioner.lazyProduct(node.residual.tail<4>());
        return node.residual.dot(node.preconditioned);
      });
      if (iteration >= options.iterations || !(rho > kConvergedRho)) return;

      // Choose the next direction, which is conjugate to those before it.
      const float beta = rho / previous_rho;
      team.each(graph.node_count, [&](int n) { directions[n] = nodes[n].preconditioned + beta * directions[n]; });
      previous_rho = rho;

      // The best step along it is alpha = rho / (direction . H direction).
      multiply_by_jacobian(team, graph);
      const float curvature = team_sum(team, graph.node_count, 0.0f, [&](int n) {
        Twist& product = nodes[n].product;
        product = multiply_by_transpose(graph, n);
        product.head<4>() += options.rotation_damping_m2 * directions[n].head<4>();
        product.tail<4>() += options.translation_damping * directions[n].tail<4>();
        return product.dot(directions[n]);
      });
      alpha = rho / curvature;
    }
  }

 private:
  /// Sets the rows' values to the weighted jacobian times the search direction.
  template <class Team>
  VRECON_HOST_DEVICE void multiply_by_jacobian(const Team& team, const GraphView& graph) const {
    const Twist* direction = directions;
    team.each(graph.samples(), [&](int s) {
      Twist terms = Twist::Zero();
      for (int k = 0; k < kNodesPerSurfel; ++k)
        terms += match_jacobians[kNodesPerSurfel * s + k].cwiseProduct(direction[graph.sample(s).nodes[k]]);
      match_values[s] = terms.sum();
    });
    team.each(graph.node_count, [&](int n) {
      const Vec4 rotation = direction[n].head<4>(), translation = direction[n].tail<4>();
      const int begin = edge_index(n, 0), end = begin + graph.nodes[n].edge_count;
      for (int row = begin; row < end; ++row) {
        const EdgeJacobian& edge = edge_jacobians[row];
        edge_values[row] =
            edge.weight * (rotation.cross3(edge.lever) + translation - direction[edge.neighbour].tail<4>());
      }
    });
  }

  /// Returns node n's part of the transposed jacobian times the rows' values. Each node gathers from its own rows, so
  /// no two threads add to the same place.
  VRECON_HOST_DEVICE Twist multiply_by_transpose(const GraphView& graph, int n) const {
    Twist sum = Twist::Zero();
    for (int i = graph.influence_starts[n]; i < graph.influence_starts[n + 1]; ++i) {
      const int influence = graph.influences[i];
      sum += match_values[unsigned(influence) / kNodesPerSurfel] * match_jacobians[influence];
    }
    for (int e = 0; e < graph.nodes[n].edge_count; ++e) {
      const int row = edge_index(n, e);
      sum.head<4>() += edge_jacobians[row].lever.cross3(edge_values[row]);
      sum.tail<4>() += edge_values[row] - edge_values[graph.nodes[n].reverse_edges[e]];
    }
    return sum;
  }

  /// Builds node n's preconditioner, and starts its residual at the negative gradient.
  VRECON_HOST_DEVICE void initialise_node(const GraphView& graph, const LinearSolverOptions& options, int n) const {
    Eigen::Matrix4f rotation_block = Eigen::Matrix4f::Zero(), translation_block = Eigen::Matrix4f::Zero();
    for (int i = graph.influence_starts[n]; i < graph.influence_starts[n + 1]; ++i) {
      const Twist& jacobian = match_jacobians[graph.influences[i]];
      rotation_block += jacobian.head<4>().lazyProduct(jacobian.head<4>().transpose());
      translation_block += jacobian.tail<4>().lazyProduct(jacobian.tail<4>().transpose());
    }

    // An edge adds weight * (|lever|^2 I - lever lever^T) to the rotation block of its first node, and weight * I to
    // the translation blocks of both. The multiples of I are summed apart, with the damping.
    float rotation_diagonal = options.rotation_damping_m2, translation_diagonal = options.translation_damping;
    for (int e = 0; e < graph.nodes[n].edge_count; ++e) {
      const EdgeJacobian& edge = edge_jacobians[edge_index(n, e)];
      rotation_block -= (edge.weight * edge.lever).lazyProduct(edge.lever.transpose());
      rotation_diagonal += edge.weight * edge.lever.squaredNorm();
      translation_diagonal += edge.weight + edge_jacobians[graph.nodes[n].reverse_edges[e]].weight;
    }

    nodes[n] = {.residual = multiply_by_transpose(graph, n),
                .preconditioned = Twist::Zero(),
                .product = Twist::Zero(),
                .solution = Twist::Zero(),
                .rotation_preconditioner = invert_block(rotation_block, rotation_diagonal),
                .translation_preconditioner = invert_block(translation_block, translation_diagonal)};
    directions[n].setZero();
  }

  /// Adds `diagonal` times I to a padded symmetric 3 x 3 matrix, and inverts the sum by its cofactors.
  VRECON_HOST_DEVICE static Eigen::Matrix4f invert_block(Eigen::Matrix4f block, float diagonal) {
    for (int i = 0; i < 3; ++i) block(i, i) += diagonal;
    Eigen::Matrix4f cofactors = Eigen::Matrix4f::Zero();
    for (int i = 0; i < 3; ++i) cofactors.col(i) = Vec4(block.col((i + 1) % 3)).cross3(Vec4(block.col((i + 2) % 3)));
    const float determinant = cofactors.col(0).dot(block.col(0));
    return cofactors / determinant;
  }
};

/// Owns the arrays of NormalEquations, for any graph of up to so many samples and nodes.
class NormalEquationsStorage {
 public:
  NormalEquationsStorage(Device device, std::int64_t samples, std::int64_t nodes)
      : match_jacobians_(device, kNodesPerSurfel * samples),
        edge_jacobians_(device, GraphNode::kMaxEdges * nodes),
        match_values_(device, samples),
        edge_values_(device, edge_jacobians_.size()),
        node_states_(device, nodes),
        directions_(device, nodes) {}

  NormalEquations equations() {
    return {.match_jacobians = match_jacobians_.data(),
            .edge_jacobians = edge_jacobians_.data(),
            .match_values = match_values_.data(),
            .edge_values = edge_values_.data(),
            .nodes = node_states_.data(),
            .directions = directions_.data()};
  }

 private:
  Buffer<NormalEquations::Twist> match_jacobians_;
  Buffer<NormalEquations::EdgeJacobian> edge_jacobians_;
  Buffer<float> match_values_;
  Buffer<NormalEquations::Vec4> edge_values_;
  Buffer<NormalEquations::NodeState> node_states_;
  Buffer<NormalEquations::Twist> directions_;
};

}  // namespace vrecon
