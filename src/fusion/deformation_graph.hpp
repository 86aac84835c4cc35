#pragma once

#include "fusion/view_surface.hpp"

/// The deformation graph of one view's surface. The image of surfels is cut into square cells, and each connected patch
/// of surface within a cell gets a node. Two nodes share an edge if their patches are connected. Connections stop at
/// steps in depth and at sharp valleys, so parts that merely touch are not joined.
namespace vrecon {

inline constexpr int kNodesPerSurfel = 4;

/// Which nodes one surfel follows, and how much.
struct SkinningWeights {
  int surfel = 0;  ///< Its index in the view's image of surfels.
  int owner = 0;   ///< The node whose patch it lies on.
  std::array<int, kNodesPerSurfel> nodes{};
  std::array<float, kNodesPerSurfel> weights{};  ///< Sum to 1.
};

/// A node, with the edges that leave it. Every edge is stored once at each of its ends.
struct GraphNode {
  static constexpr int kMaxEdges = 16;

  Vec3 rest_m = Vec3::Zero();  ///< The centroid of the node's patch, before any motion.
  int first_surfel = 0;        ///< The lowest index of a surfel in the patch.
  int edge_count = 0;
  std::array<int, kMaxEdges> neighbours{};
  std::array<int, kMaxEdges> reverse_edges{};  ///< Each is the edge_index of the edge back from that neighbour.
};

/// Numbers the edges of the whole graph, for arrays that have room for kMaxEdges at each node.
VRECON_HOST_DEVICE inline int edge_index(int node, int edge) { return GraphNode::kMaxEdges * node + edge; }

/// A non-owning view of a DeformationGraph, for kernels.
struct GraphView {
  ImageView<const Surfel> surfels;
  int cell_surfels = 0;   ///< The side of a cell.
  int sample_stride = 1;  ///< One in this many valid surfels is a sample, which tracking matches.
  int valid_surfel_count = 0;
  int node_count = 0;
  SkinningWeights* skinning = nullptr;  ///< One for each valid surfel, in the image's order.
  int* skinning_indices = nullptr;      ///< An image of each valid surfel's index in `skinning`.
  GraphNode* nodes = nullptr;

  /// The samples that each node moves. Node n's entries run from influence_starts[n] up to influence_starts[n + 1]. An
  /// entry is kNodesPerSurfel * s + k, where n is the k-th node of sample s.
  int* influence_starts = nullptr;
  int* influences = nullptr;

  VRECON_HOST_DEVICE int samples() const { return (valid_surfel_count + sample_stride - 1) / sample_stride; }
  VRECON_HOST_DEVICE const SkinningWeights& sample(int s) const { return skinning[s * sample_stride]; }

  /// Calls `visit(index in skinning, x, y)` for each surfel of a node's patch.
  template <class Visit>
  VRECON_HOST_DEVICE void for_each_in_patch(int node, const Visit& visit) const {
    const int top = nodes[node].first_surfel / surfels.width;
    const int bottom = (top / cell_surfels + 1) * cell_surfels;
    const int left = nodes[node].first_surfel % surfels.width / cell_surfels * cell_surfels;
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < left + cell_surfels; ++x) {
        if (!surfels.contains(x, y) || !surfels(x, y).valid()) continue;
        const int i = skinning_indices[y * surfels.width + x];
        if (skinning[i].owner == node) visit(i, x, y);
      }
    }
  }
};

/// Owns the arrays that its `view` points to.
struct DeformationGraph {
  GraphView view;
  Buffer<SkinningWeights> skinning;
  Buffer<GraphNode> nodes;
  Buffer<int> skinning_indices, influence_starts, influences;

  // Move-only, since a copy's view would point into the original.
  DeformationGraph() = default;
  DeformationGraph(DeformationGraph&&) = default;
  DeformationGraph& operator=(DeformationGraph&&) = default;
};

/// One view's surface is tracked with these two graphs: the coarse one finds large motions, and the fine one the rest.
struct TrackingGraphs {
  DeformationGraph coarse, fine;
};

/// Returns a pair of graphs for each surface. The surfaces must be on one device, and outlive the graphs.
std::vector<TrackingGraphs> build_graphs(std::span<const ViewSurface> surfaces);

}  // namespace vrecon
