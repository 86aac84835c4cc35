#pragma once

#include <queue>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Dijkstra's algorithm: lowers each vertex's distance to that of its shortest path from one of the `sources`, whose
/// distances are set already. `length_of(from, to)` is an edge's length, and `lowered(v)` is told of each change.
template <class LengthOf, class Lowered>
void spread_distances(const Adjacency& adjacency, std::span<const int> sources, std::vector<float>& distances,
                      const LengthOf& length_of, const Lowered& lowered) {
  using Visit = std::pair<float, int>;
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> queue;
  for (const int v : sources) queue.emplace(distances[v], v);
  while (!queue.empty()) {
    const auto [distance, v] = queue.top();
    queue.pop();
    if (distance > distances[v]) continue;
    for (const int next : adjacency.of(v)) {
      const float through = distance + length_of(v, next);
      if (!(through < distances[next])) continue;
      distances[next] = through;
      lowered(next);
      queue.emplace(through, next);
    }
  }
}

}  // namespace vrecon
