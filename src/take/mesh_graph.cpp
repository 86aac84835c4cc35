#include "take/mesh_graph.hpp"

#include <numeric>

#include "core/launch.hpp"
#include "geometry/shortest_paths.hpp"

namespace vrecon {

MeshGraph::MeshGraph(const Mesh& mesh, const Adjacency& adjacency, float reach_m)
    : reach_m_(reach_m), owners_(mesh.vertices.size()) {
  // Each vertex that no node reaches yet becomes one, and takes over by Dijkstra's algorithm all that is nearer to it.
  std::vector<float> distances_m(mesh.vertices.size(), reach_m);
  const auto length_m = [&](int from, int to) { return (mesh.vertices[to] - mesh.vertices[from]).norm(); };
  const auto own = [&](int v) { owners_[v] = node_count() - 1; };
  for (int seed = 0; seed < std::ssize(mesh.vertices); ++seed) {
    if (distances_m[seed] < reach_m) continue;
    nodes_.push_back({.rest_m = mesh.vertices[seed], .first_surfel = seed});
    distances_m[seed] = 0;
    own(seed);
    spread_distances(adjacency, {&seed, 1}, distances_m, length_m, own);
  }
  for (const Vec3i& face : mesh.faces) {
    for (int i = 0; i < 3; ++i) join(owners_[face[i]], owners_[face[(i + 1) % 3]]);
  }
  motions_.assign(nodes_.size(), Warp::Identity());
}

void MeshGraph::join(int a, int b) {
  GraphNode &first = nodes_[a], &second = nodes_[b];
  if (a == b || std::ranges::count(std::span(first.neighbours).first(first.edge_count), b) > 0) return;
  if (std::max(first.edge_count, second.edge_count) == GraphNode::kMaxEdges) return;
  first.reverse_edges[first.edge_count] = edge_index(b, second.edge_count);
  second.reverse_edges[second.edge_count] = edge_index(a, first.edge_count);
  first.neighbours[first.edge_count++] = b;
  second.neighbours[second.edge_count++] = a;
}

MeshGraph::Binding MeshGraph::bind(int vertex, const Vec3& point_m) const {
  // The weights fall to 0 at the nearest node that is left out, so that they are continuous (Sumner et al. 2007).
  const int owner = owners_[vertex];
  std::array<std::pair<float, int>, GraphNode::kMaxEdges + 1> near;
  const float own_m = (rest_m(owner) - point_m).norm();
  near.fill({own_m + 2 * reach_m_, owner});
  near.back().first = own_m;
  for (int e = 0; e < nodes_[owner].edge_count; ++e) {
    const int neighbour = nodes_[owner].neighbours[e];
    near[e] = {(rest_m(neighbour) - point_m).norm(), neighbour};
  }
  std::ranges::partial_sort(near, near.begin() + kNodesPerSurfel + 1);

  constexpr float kLeastWeight = 1e-6f;
  Binding binding{.owner = owner};
  float sum = 0;
  for (int k = 0; k < kNodesPerSurfel; ++k) {
    binding.nodes[k] = near[k].second;
    binding.weights[k] = kLeastWeight + square(clamp(1 - near[k].first / near[kNodesPerSurfel].first, 0, 1));
    sum += binding.weights[k];
  }
  for (float& weight : binding.weights) weight /= sum;
  return binding;
}

void MeshGraph::set_motion(int node, const Eigen::Matrix3f& linear, const Vec3& position_m) {
  motions_[node] = rigid_warp(nearest_rotation(linear), rest_m(node), position_m);
}

void MeshGraph::set_samples(std::vector<Binding> bindings, std::span<const Vec3> rest_m) {
  bindings_ = std::move(bindings);
  samples_.resize(bindings_.size());
  influence_starts_.assign(nodes_.size() + 1, 0);
  for (int s = 0; s < std::ssize(bindings_); ++s) {
    bindings_[s].surfel = s;
    samples_[s].point_m = rest_m[s];
    for (const int node : bindings_[s].nodes) ++influence_starts_[node + 1];
  }
  std::partial_sum(influence_starts_.begin(), influence_starts_.end(), influence_starts_.begin());
  std::vector<int> next = influence_starts_;
  influences_.resize(kNodesPerSurfel * bindings_.size());
  for (int i = 0; i < std::ssize(influences_); ++i)
    influences_[next[bindings_[i / kNodesPerSurfel].nodes[i % kNodesPerSurfel]]++] = i;
}

void MeshGraph::improve(std::span<const PlaneMatch> matches, float rigidity, float tear_m,
                        const LinearSolverOptions& solver) {
  const int sample_count = int(samples_.size());
  NormalEquationsStorage storage(Device::kCpu, sample_count, node_count());
  const Deformation deformation{.graph = {.surfels = {samples_.data(), sample_count, 1},
                                          .valid_surfel_count = sample_count,
                                          .node_count = node_count(),
                                          .skinning = bindings_.data(),
                                          .nodes = nodes_.data(),
                                          .influence_starts = influence_starts_.data(),
                                          .influences = influences_.data()},
                                .motions = motions_.data(),
                                .equations = storage.equations()};
  detail::with_best_instructions(
      [&] { deformation.gauss_newton_step(SoloTeam{}, solver, rigidity, tear_m, [&](int s) { return matches[s]; }); });
}

}  // namespace vrecon
