#include "geometry/half_edges.hpp"

#include "core/disjoint_sets.hpp"

#include <algorithm>
#include <numeric>

namespace vrecon {
namespace {

void drop_flaps(Mesh& mesh) {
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

/// The sets of half-edges that turn about one vertex, from face to neighbouring face.
DisjointSets find_fans(const HalfEdges& edges) {
  DisjointSets fans(edges.twins.size());
  for (int edge = 0; edge < std::ssize(edges.twins); ++edge) {
    if (edges.twins[edge] >= 0) fans.join(edge, HalfEdges::next(edges.twins[edge]));
  }
  return fans;
}

/// Two half-edges that join the same two fans swap twins, which cuts both fans in two. Returns whether any did.
bool cut_pinches(const Mesh& mesh, DisjointSets& fans, HalfEdges& edges) {
  std::vector<bool> cut(mesh.vertices.size());
  for (int edge = 0; edge < std::ssize(edges.twins); ++edge) {
    const int tail = tail_of(mesh, edge), head = head_of(mesh, edge);
    for (const int other : edges.from(tail)) {
      if (other == edge || head_of(mesh, other) != head || cut[tail] || cut[head]) continue;
      if (edges.twins[edge] < 0 || edges.twins[other] < 0 || fans.find(edge) != fans.find(other) ||
          fans.find(HalfEdges::next(edge)) != fans.find(HalfEdges::next(other)))
        continue;
      std::swap(edges.twins[edges.twins[edge]], edges.twins[edges.twins[other]]);
      std::swap(edges.twins[edge], edges.twins[other]);
      cut[tail] = cut[head] = true;
    }
  }
  return std::ranges::count(cut, true) > 0;
}

}  // namespace

HalfEdges::HalfEdges(const Mesh& mesh)
    : twins(3 * mesh.faces.size(), -1), starts(mesh.vertices.size() + 1), leaving(twins.size()) {
  const int count = int(twins.size());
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
  constexpr float kParting = 0.05f;  // Of the way to the middle of its fan: no two vertices stay at one place.
  drop_flaps(mesh);
  HalfEdges edges(mesh);
  DisjointSets fans = find_fans(edges);
  while (cut_pinches(mesh, fans, edges)) fans = find_fans(edges);

  Mesh parted{.faces = mesh.faces};
  std::vector<int> sources, sizes;
  std::vector<Vec3> pulls;
  for (int edge = 0; edge < std::ssize(edges.twins); ++edge) {
    const int fan = fans.find(edge);
    if (fan == edge) {
      sources.push_back(tail_of(mesh, edge));
      sizes.push_back(0);
      pulls.emplace_back(0, 0, 0);
    }
    const int v = parted.faces[edge / 3][edge % 3] = fan == edge ? int(sources.size()) - 1 : tail_of(parted, fan);
    pulls[v] += mesh.vertices[head_of(mesh, edge)] - mesh.vertices[sources[v]];
    ++sizes[v];
  }
  for (std::size_t v = 0; v < sources.size(); ++v) {
    const bool shared = sizes[v] < std::ssize(edges.from(sources[v]));
    parted.vertices.emplace_back(mesh.vertices[sources[v]] + (shared ? kParting / float(sizes[v]) : 0) * pulls[v]);
  }
  mesh = std::move(parted);
  return sources;
}

}  // namespace vrecon
