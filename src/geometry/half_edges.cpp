#include "geometry/half_edges.hpp"

#include <algorithm>
#include <numeric>

#include "core/disjoint_sets.hpp"

namespace vrecon {
namespace {

/// Removes pairs of faces that have the same three vertices in opposite orders.
void drop_back_to_back_faces(Mesh& mesh) {
  const HalfEdges edges(mesh);
  std::vector<bool> dropped(mesh.faces.size());
  for (int f = 0; f < std::ssize(mesh.faces); ++f) {
    const Vec3i& face = mesh.faces[f];
    for (const int edge : edges.from(face[1])) {
      const bool reversed = head_of(mesh, edge) == face[0] && head_of(mesh, HalfEdges::next(edge)) == face[2];
      if (reversed && !dropped[f] && !dropped[edge / 3]) dropped[f] = dropped[edge / 3] = true;
    }
  }
  std::erase_if(mesh.faces, [&](const Vec3i& face) { return dropped[&face - mesh.faces.data()]; });
}

/// Groups the half-edges into fans. A fan holds those that are reached by turning about their common tail, from face to
/// neighbouring face. A vertex of a manifold has exactly one fan.
DisjointSets find_fans(const HalfEdges& edges) {
  DisjointSets fans(edges.twins.size());
  for (int edge = 0; edge < std::ssize(edges.twins); ++edge) {
    if (edges.twins[edge] >= 0) fans.join(edge, HalfEdges::next(edges.twins[edge]));
  }
  return fans;
}

/// Finds edges at which the surface is pinched, so that two half-edges run between the same two fans. Swapping their
/// twins cuts both fans in two. Each vertex is cut at most once in a call, since its fans are then out of date. Returns
/// whether anything was cut.
bool cut_pinches(const Mesh& mesh, DisjointSets& fans, HalfEdges& edges) {
  std::vector<bool> cut(mesh.vertices.size());
  for (int edge = 0; edge < std::ssize(edges.twins); ++edge) {
    const int tail = tail_of(mesh, edge), head = head_of(mesh, edge);
    for (const int other : edges.from(tail)) {
      if (other == edge || head_of(mesh, other) != head || cut[tail] || cut[head]) continue;
      if (edges.twins[edge] < 0 || edges.twins[other] < 0) continue;
      const bool same_fans =
          fans.find(edge) == fans.find(other) && fans.find(HalfEdges::next(edge)) == fans.find(HalfEdges::next(other));
      if (!same_fans) continue;
      std::swap(edges.twins[edges.twins[edge]], edges.twins[edges.twins[other]]);
      std::swap(edges.twins[edge], edges.twins[other]);
      cut[tail] = cut[head] = true;
    }
  }
  return std::ranges::count(cut, true) > 0;
}

/// Gives each fan a vertex of its own. Returns, for each new vertex, the old one.
std::vector<int> split_vertices(Mesh& mesh, const HalfEdges& edges, DisjointSets& fans) {
  // The copies of a vertex move this share of the way to the middle of their fans, so that no two stay at one place.
  constexpr float kSeparation = 0.05f;

  Mesh split{.faces = mesh.faces};
  std::vector<int> sources, fan_sizes;
  std::vector<Vec3> edge_sums;
  for (int edge = 0; edge < std::ssize(edges.twins); ++edge) {
    // A fan's root is its lowest half-edge, so the loop meets it before the others.
    const int root = fans.find(edge);
    if (root == edge) {
      sources.push_back(tail_of(mesh, edge));
      fan_sizes.push_back(0);
      edge_sums.emplace_back(0, 0, 0);
    }
    const int v = root == edge ? int(sources.size()) - 1 : tail_of(split, root);
    split.faces[edge / 3][edge % 3] = v;
    edge_sums[v] += mesh.vertices[head_of(mesh, edge)] - mesh.vertices[sources[v]];
    ++fan_sizes[v];
  }
  for (std::size_t v = 0; v < sources.size(); ++v) {
    const bool is_copy = fan_sizes[v] < std::ssize(edges.from(sources[v]));
    const float step = is_copy ? kSeparation / float(fan_sizes[v]) : 0;
    split.vertices.emplace_back(mesh.vertices[sources[v]] + step * edge_sums[v]);
  }
  mesh = std::move(split);
  return sources;
}

}  // namespace

HalfEdges::HalfEdges(const Mesh& mesh)
    : twins(3 * mesh.faces.size(), -1), starts(mesh.vertices.size() + 1), leaving(twins.size()) {
  const int count = int(twins.size());
  // A counting sort groups the half-edges by their tails. Each then looks for a twin among those that leave its head.
  for (int edge = 0; edge < count; ++edge) ++starts[tail_of(mesh, edge)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (int edge = 0; edge < count; ++edge) leaving[--starts[tail_of(mesh, edge)]] = edge;
  for (int edge = 0; edge < count; ++edge) {
    for (const int other : from(head_of(mesh, edge))) {
      if (twins[edge] >= 0 || twins[other] >= 0 || head_of(mesh, other) != tail_of(mesh, edge)) continue;
      twins[edge] = other;
      twins[other] = edge;
    }
  }
}

std::vector<int> make_manifold(Mesh& mesh) {
  drop_back_to_back_faces(mesh);
  HalfEdges edges(mesh);
  DisjointSets fans = find_fans(edges);
  while (cut_pinches(mesh, fans, edges)) fans = find_fans(edges);
  return split_vertices(mesh, edges, fans);
}

}  // namespace vrecon
