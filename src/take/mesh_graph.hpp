#pragma once

#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/mesh.hpp>

#include "fusion/deformation.hpp"

namespace vrecon {

/// A deformation graph over a whole mesh, with its motions. The nodes' patches are the cells of a geodesic Voronoi
/// diagram, and neighbouring patches share an edge, so parts that are near in space but not joined move on their own.
class MeshGraph {
 public:
  using Binding = SkinningWeights;

  /// Spreads nodes over the mesh, so that no vertex is further than `reach_m` along the surface from one.
  MeshGraph(const Mesh& mesh, const Adjacency& adjacency, float reach_m);

  Binding bind(int vertex, const Vec3& point_m) const;

  int node_count() const { return int(nodes_.size()); }
  int node_vertex(int node) const { return nodes_[node].first_surfel; }
  const Vec3& rest_m(int node) const { return nodes_[node].rest_m; }
  Vec3 position_m(int node) const { return warp_point(motions_[node], rest_m(node)); }
  Eigen::Matrix3f rotation(int node) const { return motions_[node].leftCols<3>(); }

  void set_rest(int node, const Vec3& rest_m) { nodes_[node].rest_m = rest_m; }

  /// Gives a node the rigid motion that takes it to `position_m`, and turns it about as `linear` does.
  void set_motion(int node, const Eigen::Matrix3f& linear, const Vec3& position_m);

  Warp warp(const Binding& binding) const { return blend_motions(binding, motions_.data()); }

  /// Sets the points that improve() has matches for. A point that is to have several is listed that often.
  void set_samples(std::vector<Binding> bindings, std::span<const Vec3> rest_m);

  /// Takes one Gauss-Newton step on the energy of fusion/tracking.hpp, with a match for each sample.
  void improve(std::span<const PlaneMatch> matches, float rigidity, float tear_m, const LinearSolverOptions& solver);

 private:
  void join(int a, int b);

  float reach_m_;
  std::vector<int> owners_;  ///< Each vertex's node.
  std::vector<GraphNode> nodes_;
  std::vector<Warp> motions_;

  // The arrays of the GraphView.
  std::vector<Surfel> samples_;
  std::vector<Binding> bindings_;
  std::vector<int> influence_starts_, influences_;
};

/// Replaces each vertex's value by the mean of itself and its neighbours, so many times.
template <class T>
void diffuse(std::vector<T>& values, const Adjacency& adjacency, int passes) {
  std::vector<T> next(values.size());
  for (int pass = 0; pass < passes; ++pass) {
    parallel_for(std::ssize(values), [&](std::int64_t v) {
      T sum = values[v];
      for (const int n : adjacency.of(v)) sum += values[n];
      next[v] = sum * (1 / float(1 + adjacency.of(v).size()));
    });
    values.swap(next);
  }
}

}  // namespace vrecon
