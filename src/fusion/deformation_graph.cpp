#include <algorithm>
#include <numeric>
#include <vrecon/core/disjoint_sets.hpp>
#include <vrecon/fusion/deformation_graph.hpp>

namespace vrecon {
namespace {

using Link = std::pair<int, int>;

bool on_one_surface(const Surfel& a, const Surfel& b, float surfel_m) {
  if (!a.valid() || !b.valid()) return false;
  const Vec3 step = b.point_m - a.point_m;
  const float length_m = step.norm();
  const bool valley = (b.normal - a.normal).dot(step) < 0 && a.normal.dot(b.normal) < 0.75f;
  return !valley && length_m < 3.5f * surfel_m && std::abs((a.normal + b.normal).dot(step)) < 0.8f * length_m;
}

/// Joins the surfels of each patch, and returns the links between surfels in different cells.
std::vector<Link> find_patches(const ViewSurface& surface, int cell, DisjointSets& patches) {
  const ImageView<const Surfel>& surfels = surface.view().surfels;
  std::vector<Link> crossings;
  for (int y = 0; y + 1 < surfels.height; ++y) {
    for (int x = 1; x + 1 < surfels.width; ++x) {
      if (!surfels(x, y).valid()) continue;
      for (const auto& [dx, dy] : {Link{1, 0}, {-1, 1}, {0, 1}, {1, 1}}) {
        if (!on_one_surface(surfels(x, y), surfels(x + dx, y + dy), surface.surfel_m())) continue;
        const Link link(y * surfels.width + x, (y + dy) * surfels.width + x + dx);
        if (x / cell == (x + dx) / cell && y / cell == (y + dy) / cell) {
          patches.join(link.first, link.second);
        } else {
          crossings.push_back(link);
        }
      }
    }
  }
  return crossings;
}

/// Weighs the four nearest of the owner and its neighbours. A weight reaches 0 where the fifth takes over.
void weigh(const std::vector<Vec3>& nodes_m, std::span<const Link> edges, const Vec3& point_m, float reach_m,
           DeformationGraph::Anchor& anchor) {
  std::array<std::pair<float, int>, 5> nearest;
  nearest.fill({square(reach_m), anchor.owner});
  const auto offer = [&](int node) {
    std::pair<float, int> entry((nodes_m[node] - point_m).squaredNorm(), node);
    for (std::pair<float, int>& held : nearest) {
      if (entry.first < held.first) std::swap(entry, held);
    }
  };
  offer(anchor.owner);
  for (const Link& edge : edges) offer(edge.second);
  float total = 0;
  for (int k = 0; k < 4; ++k) {
    anchor.nodes[k] = nearest[k].second;
    total += anchor.weights[k] = square(1 - nearest[k].first / (nearest[4].first + 1e-9f)) + 1e-9f;
  }
  for (float& weight : anchor.weights) weight /= total;
}

}  // namespace

DeformationGraph::DeformationGraph(const ViewSurface& surface, int cell) {
  const ImageView<const Surfel>& surfels = surface.view().surfels;
  const int count = surfels.width * surfels.height;
  DisjointSets patches(count);
  const std::vector<Link> crossings = find_patches(surface, cell, patches);

  std::vector<int> owners(count, -1), sizes;
  for (int i = 0; i < count; ++i) {
    if (!surfels.data[i].valid()) continue;
    if (patches.find(i) == i) {
      owners[i] = int(nodes_m.size());
      nodes_m.emplace_back(0, 0, 0);
      sizes.push_back(0);
    }
    const int owner = owners[i] = owners[patches.find(i)];
    nodes_m[owner] += (surfels.data[i].point_m - nodes_m[owner]) / float(++sizes[owner]);
    anchors.push_back({i, owner});
  }
  for (const auto& [a, b] : crossings) edges.insert(edges.end(), {{owners[a], owners[b]}, {owners[b], owners[a]}});
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());

  std::vector<int> starts(nodes_m.size() + 1);
  for (const Link& edge : edges) ++starts[edge.first + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Anchor& anchor : anchors) {
    weigh(nodes_m, {edges.begin() + starts[anchor.owner], edges.begin() + starts[anchor.owner + 1]},
          surfels.data[anchor.surfel].point_m, 1.6f * float(cell) * surface.surfel_m(), anchor);
  }
}

}  // namespace vrecon
