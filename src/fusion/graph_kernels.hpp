#pragma once

#include "core/team.hpp"
#include "fusion/deformation_graph.hpp"

namespace vrecon {

/// Fills in a deformation graph whose arrays have room for a node on every surfel.
struct BuildGraph {
  static constexpr int kScratchPerSurfel = 3;

  struct Size {
    int valid_surfels = 0;
    int nodes = 0;
  };

  GraphView graph;
  float surfel_m = 0;  ///< The spacing of the surfels.
  int* scratch = nullptr;
  Size* size = nullptr;  ///< Receives the size of the finished graph.

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    const int count = graph.surfels.width * graph.surfels.height;
    const AtomicDisjointSets patches{scratch};
    int* links = scratch + count;
    int* node_indices = links + count;

    // Join the linked surfels within each cell into patches.
    team.each(count, [&](int i) {
      patches.parents[i] = i;
      links[i] = find_links(i);
    });
    team.each(count, [&](int i) {
      for (int k = 0; k < kDirections && links[i] != 0; ++k) {
        if (has_link(links[i], k) && cell_of(i) == cell_of(i + offset(k))) patches.join(i, i + offset(k));
      }
    });

    // Number the valid surfels, and number the patches by their first surfels. Each patch becomes a node.
    team.each(count, [&](int i) {
      graph.skinning_indices[i] = int(graph.surfels.data[i].valid());
      node_indices[i] = int(graph.surfels.data[i].valid() && patches.find(i) == i);
    });
    GraphView built = graph;
    built.valid_surfel_count = team.prefix_sum(graph.skinning_indices, count);
    built.node_count = team.prefix_sum(node_indices, count);
    team.each(count, [&](int i) {
      if (!graph.surfels.data[i].valid()) return;
      const int first = patches.find(i);
      graph.skinning[graph.skinning_indices[i]] = {.surfel = i, .owner = node_indices[first]};
      if (first == i) graph.nodes[node_indices[i]] = {.first_surfel = i};
    });

    team.each(built.node_count, [&](int n) { place_and_connect(n, links); });
    pair_edges(team, built.node_count);
    team.each(built.valid_surfel_count, [&](int i) { find_weights(graph.skinning[i]); });

    // List the samples that each node moves.
    const auto node_of = [&](int influence) {
      return graph.sample(influence / kNodesPerSurfel).nodes[influence % kNodesPerSurfel];
    };
    team_group(team, kNodesPerSurfel * built.samples(), built.node_count, node_of, graph.influence_starts,
               graph.influences);
    if (team.leads()) *size = {.valid_surfels = built.valid_surfel_count, .nodes = built.node_count};
  }

 private:
  /// A surfel keeps its links to the four neighbours after it: right, below left, below, and below right. The links to
  /// its other four neighbours are kept by those.
  static constexpr int kDirections = 4;

  /// Returns how much higher the index of the neighbour in direction k is.
  VRECON_HOST_DEVICE int offset(int k) const { return k == 0 ? 1 : graph.surfels.width + k - 2; }
  VRECON_HOST_DEVICE static bool has_link(int links, int k) { return (links >> k & 1) != 0; }

  /// Returns a number that only the surfels of the same cell share.
  VRECON_HOST_DEVICE int cell_of(int i) const {
    const int x = i % graph.surfels.width, y = i / graph.surfels.width;
    return y / graph.cell_surfels * graph.surfels.width + x / graph.cell_surfels;
  }

  /// Returns a bit for each direction in which the surface continues from surfel i. A DepthMap's margin keeps valid
  /// surfels off the border, so their neighbours exist.
  VRECON_HOST_DEVICE int find_links(int i) const {
    constexpr float kValleyCosine = 0.75f;  // A concave fold of over 41 degrees is taken for two parts that touch.
    constexpr float kMaxStepSurfels = 3.5f;
    constexpr float kMaxRise = 0.8f;  // Limits the step's share along the sum of the two normals.
    const Surfel& a = graph.surfels.data[i];
    int links = 0;
    for (int k = 0; k < kDirections && a.valid(); ++k) {
      const Surfel& b = graph.surfels.data[i + offset(k)];
      const Vec3 step = b.point_m - a.point_m;
      const float length_m = step.norm();
      const bool valley = (b.normal - a.normal).dot(step) < 0 && a.normal.dot(b.normal) < kValleyCosine;
      const bool continuous =
          length_m < kMaxStepSurfels * surfel_m && fabsf((a.normal + b.normal).dot(step)) < kMaxRise * length_m;
      links |= int(b.valid() && !valley && continuous) << k;
    }
    return links;
  }

  /// Returns which of a node's edges leads to `neighbour`, or -1 if none does.
  VRECON_HOST_DEVICE static int find_edge(const GraphNode& node, int neighbour) {
    for (int e = 0; e < node.edge_count; ++e) {
      if (node.neighbours[e] == neighbour) return e;
    }
    return -1;
  }

  /// Puts node n at its patch's centroid, and gives it an edge to each patch that one of its surfels is linked to.
  VRECON_HOST_DEVICE void place_and_connect(int n, const int* links) const {
    GraphNode& node = graph.nodes[n];
    float visited = 0;
    graph.for_each_in_patch(n, [&](int /*index*/, int x, int y) {
      const int i = y * graph.surfels.width + x;
      ++visited;
      node.rest_m += (graph.surfels.data[i].point_m - node.rest_m) / visited;
      for (int way = 0; way < 2 * kDirections; ++way) {
        const bool forward = way < kDirections;
        const int k = way % kDirections, j = forward ? i + offset(k) : i - offset(k);
        if (!has_link(links[forward ? i : j], k)) continue;
        const int other = graph.skinning[graph.skinning_indices[j]].owner;
        if (other != n && node.edge_count < GraphNode::kMaxEdges && find_edge(node, other) < 0)
          node.neighbours[node.edge_count++] = other;
      }
    });
  }

  /// Drops the edges whose other end had no room for them, and finds the reverse of each that is left.
  template <class Team>
  VRECON_HOST_DEVICE void pair_edges(const Team& team, int node_count) const {
    const auto find_reverse_edges = [&](int n) {
      GraphNode& node = graph.nodes[n];
      for (int e = 0; e < node.edge_count; ++e) {
        const int back = find_edge(graph.nodes[node.neighbours[e]], n);
        node.reverse_edges[e] = back < 0 ? -1 : edge_index(node.neighbours[e], back);
      }
    };
    team.each(node_count, find_reverse_edges);
    team.each(node_count, [&](int n) {
      GraphNode& node = graph.nodes[n];
      int kept = 0;
      for (int e = 0; e < node.edge_count; ++e) {
        if (node.reverse_edges[e] >= 0) node.neighbours[kept++] = node.neighbours[e];
      }
      node.edge_count = kept;
    });
    team.each(node_count, find_reverse_edges);  // Dropping edges renumbers the others.
  }

  /// Binds a surfel to the four nearest among its owner and the owner's neighbours. A node at distance d gets the
  /// weight (1 - d^2 / d_5^2)^2, where d_5 is the distance of the fifth nearest, so it fades out just as another takes
  /// over.
  VRECON_HOST_DEVICE void find_weights(SkinningWeights& skinning) const {
    constexpr float kMaxDistanceCells = 1.6f;  // The owner stands in, at this distance, where nodes are lacking.
    constexpr float kTiny = 1e-9f;             // Keeps both divisions away from 0.
    struct Candidate {
      float distance2;
      int node;
    };
    const GraphNode& owner = graph.nodes[skinning.owner];
    const Candidate none{square(kMaxDistanceCells * float(graph.cell_surfels) * surfel_m), skinning.owner};
    std::array<Candidate, kNodesPerSurfel + 1> nearest = {none, none, none, none, none};

    // An insertion sort without branches. Edge -1 stands for the owner itself.
    for (int e = -1; e < owner.edge_count; ++e) {
      const int node = e < 0 ? skinning.owner : owner.neighbours[e];
      Candidate entry{(graph.nodes[node].rest_m - graph.surfels.data[skinning.surfel].point_m).squaredNorm(), node};
      for (Candidate& slot : nearest) {
        const bool nearer = entry.distance2 < slot.distance2;
        const Candidate displaced = nearer ? slot : entry;
        slot = nearer ? entry : slot;
        entry = displaced;
      }
    }

    float total = 0;
    for (int k = 0; k < kNodesPerSurfel; ++k) {
      skinning.nodes[k] = nearest[k].node;
      skinning.weights[k] = square(1 - nearest[k].distance2 / (nearest[kNodesPerSurfel].distance2 + kTiny)) + kTiny;
      total += skinning.weights[k];
    }
    for (float& weight : skinning.weights) weight /= total;
  }
};

}  // namespace vrecon
