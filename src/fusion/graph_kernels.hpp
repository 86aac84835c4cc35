#pragma once

#include "core/team.hpp"
#include "fusion/deformation_graph.hpp"

namespace vrecon {

/// Fills in a graph whose arrays have room for a node on every surfel.
struct BuildGraph {
  GraphView graph;
  float surfel_m = 0;
  int* scratch = nullptr;  ///< Three for each surfel.
  int* counts = nullptr;   ///< Gets the numbers of anchors and of nodes.

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    GraphView built = graph;
    const int count = graph.surfels.width * graph.surfels.height;
    const AtomicDisjointSets patches{scratch};
    int *links = scratch + count, *node_numbers = links + count;
    team.each(count, [&](int i) {
      patches.parents[i] = i;
      links[i] = links_of(i);
    });
    team.each(count, [&](int i) {
      for (int k = 0; k < 4 && links[i] != 0; ++k) {
        if ((links[i] >> k & 1) != 0 && cell_of(i) == cell_of(i + offset(k))) patches.join(i, i + offset(k));
      }
    });
    team.each(count, [&](int i) {
      graph.anchor_numbers[i] = int(graph.surfels.data[i].valid());
      node_numbers[i] = int(graph.surfels.data[i].valid() && patches.find(i) == i);
    });
    built.anchor_count = team.prefix_sum(graph.anchor_numbers, count);
    built.node_count = team.prefix_sum(node_numbers, count);
    team.each(count, [&](int i) {
      if (!graph.surfels.data[i].valid()) return;
      const int first = patches.find(i);
      graph.anchors[graph.anchor_numbers[i]] = {i, node_numbers[first]};
      if (first == i) graph.nodes[node_numbers[i]] = {Vec3::Zero(), i};
    });
    team.each(built.node_count, [&](int n) { gather_node(n, links); });
    pair_edges(team, built.node_count);
    team.each(built.anchor_count, [&](int a) { weigh(graph.anchors[a]); });
    const auto node_of = [&](int hold) { return graph.anchors[hold / 4 * graph.every].nodes[hold % 4]; };
    team_group(team, 4 * built.samples(), built.node_count, node_of, graph.starts, graph.holds);
    if (!team.leads()) return;
    counts[0] = built.anchor_count;
    counts[1] = built.node_count;
  }

 private:
  /// To the surfel on the right, and the three below.
  VRECON_HOST_DEVICE int offset(int k) const { return k == 0 ? 1 : graph.surfels.width + k - 2; }
  VRECON_HOST_DEVICE int cell_of(int i) const {
    return i / graph.surfels.width / graph.cell * graph.surfels.width + i % graph.surfels.width / graph.cell;
  }

  /// A bit for each offset at which the surface goes on. A DepthMap's margin keeps valid surfels off the border.
  VRECON_HOST_DEVICE int links_of(int i) const {
    const Surfel& a = graph.surfels.data[i];
    int links = 0;
    for (int k = 0; k < 4 && a.valid(); ++k) {
      const Surfel& b = graph.surfels.data[i + offset(k)];
      const Vec3 step = b.point_m - a.point_m;
      const float length_m = step.norm();
      const bool valley = (b.normal - a.normal).dot(step) < 0 && a.normal.dot(b.normal) < 0.75f;
      const bool level = length_m < 3.5f * surfel_m && fabsf((a.normal + b.normal).dot(step)) < 0.8f * length_m;
      links |= int(b.valid() && !valley && level) << k;
    }
    return links;
  }

  VRECON_HOST_DEVICE static int place_of(const Node& node, int neighbour) {
    for (int e = 0; e < node.edges; ++e) {
      if (node.neighbours[e] == neighbour) return e;
    }
    return -1;
  }

  VRECON_HOST_DEVICE void gather_node(int n, const int* links) const {
    Node& node = graph.nodes[n];
    float size = 0;
    graph.each_own(n, [&](int /*anchor*/, int x, int y) {
      const int i = y * graph.surfels.width + x;
      node.rest_m += (graph.surfels.data[i].point_m - node.rest_m) / ++size;
      for (int way = 0; way < 8; ++way) {
        const int k = way % 4, j = way < 4 ? i + offset(k) : i - offset(k);
        if ((links[way < 4 ? i : j] >> k & 1) == 0) continue;
        const int other = graph.anchors[graph.anchor_numbers[j]].owner;
        if (other != n && node.edges < Node::kMaxEdges && place_of(node, other) < 0)
          node.neighbours[node.edges++] = other;
      }
    });
  }

  /// Drops the edges whose other end had no room for them, and finds the twins of the rest.
  template <class Team>
  VRECON_HOST_DEVICE void pair_edges(const Team& team, int node_count) const {
    const auto find_twins = [&](int n) {
      Node& node = graph.nodes[n];
      for (int e = 0; e < node.edges; ++e) {
        const int place = place_of(graph.nodes[node.neighbours[e]], n);
        node.returns[e] = place < 0 ? -1 : Node::kMaxEdges * node.neighbours[e] + place;
      }
    };
    team.each(node_count, find_twins);
    team.each(node_count, [&](int n) {
      Node& node = graph.nodes[n];
      int kept = 0;
      for (int e = 0; e < node.edges; ++e) {
        if (node.returns[e] >= 0) node.neighbours[kept++] = node.neighbours[e];
      }
      node.edges = kept;
    });
    team.each(node_count, find_twins);
  }

  /// Weighs the four nearest of the owner and its neighbours. A weight reaches 0 where the fifth takes over.
  VRECON_HOST_DEVICE void weigh(Anchor& anchor) const {
    struct Near {
      float distance2;
      int node;
    };
    const Node& owner = graph.nodes[anchor.owner];
    const Near none{square(1.6f * float(graph.cell) * surfel_m), anchor.owner};
    std::array<Near, 5> nearest = {none, none, none, none, none};
    for (int e = -1; e < owner.edges; ++e) {
      const int node = e < 0 ? anchor.owner : owner.neighbours[e];
      Near entry{(graph.nodes[node].rest_m - graph.surfels.data[anchor.surfel].point_m).squaredNorm(), node};
      for (Near& held : nearest) {
        const bool nearer = entry.distance2 < held.distance2;
        const Near displaced = nearer ? held : entry;
        held = nearer ? entry : held;
        entry = displaced;
      }
    }
    float total = 0;
    for (int k = 0; k < 4; ++k) {
      anchor.nodes[k] = nearest[k].node;
      total += anchor.weights[k] = square(1 - nearest[k].distance2 / (nearest[4].distance2 + 1e-9f)) + 1e-9f;
    }
    for (float& weight : anchor.weights) weight /= total;
  }
};

}  // namespace vrecon
