#pragma once

#include "fusion/view_surface.hpp"

namespace vrecon {

/// How one surfel follows the nodes.
struct Anchor {
  int surfel = 0;  ///< Its index in the view's surfels.
  int owner = 0;   ///< The node whose patch it lies on.
  std::array<int, 4> nodes{};
  std::array<float, 4> weights{};  ///< They sum to 1.
};

struct Node {
  static constexpr int kMaxEdges = 16;

  Vec3 rest_m = Vec3::Zero();
  int first_surfel = 0;  ///< Of its patch.
  int edges = 0;
  std::array<int, kMaxEdges> neighbours{};
  std::array<int, kMaxEdges> returns{};  ///< Each edge's twin, as kMaxEdges times the neighbour plus its place there.
};

/// A DeformationGraph as kernels hold it.
struct GraphView {
  ImageView<const Surfel> surfels;
  int cell = 0;   ///< A node stands for each connected patch within a square of this many surfels a side.
  int every = 1;  ///< Only each such anchor is a sample, which is matched.
  int anchor_count = 0, node_count = 0;
  Anchor* anchors = nullptr;      ///< One for each valid surfel, in their order.
  int* anchor_numbers = nullptr;  ///< Of the valid surfels.
  Node* nodes = nullptr;
  int *starts = nullptr,
      *holds = nullptr;  ///< For each node, 4 times each sample that follows it, plus its place there.

  VRECON_HOST_DEVICE int samples() const { return (anchor_count + every - 1) / every; }

  /// Calls `visit(anchor number, x, y)` for the surfels of a node's patch.
  template <class Visit>
  VRECON_HOST_DEVICE void each_own(int node, const Visit& visit) const {
    const int top = nodes[node].first_surfel / surfels.width,
              left = nodes[node].first_surfel % surfels.width / cell * cell;
    for (int y = top; y < (top / cell + 1) * cell; ++y) {
      for (int x = left; x < left + cell; ++x) {
        if (!surfels.contains(x, y) || !surfels(x, y).valid()) continue;
        const int anchor = anchor_numbers[y * surfels.width + x];
        if (anchors[anchor].owner == node) visit(anchor, x, y);
      }
    }
  }
};

/// Nodes on one view's surface, each of which carries the surface near it rigidly. Edges and weights follow the
/// surface and stop at steps in depth and at sharp valleys, so parts that merely touch are not joined.
struct DeformationGraph {
  GraphView view;
  Buffer<Anchor> anchors;
  Buffer<Node> nodes;
  Buffer<int> anchor_numbers, starts, holds;

  // A copy's view would point into the original.
  DeformationGraph() = default;
  DeformationGraph(DeformationGraph&&) = default;
  DeformationGraph& operator=(DeformationGraph&&) = default;
};

/// The graphs that one view's surface is tracked with: nodes about 12 cm apart, then about 4 cm.
struct TrackingGraphs {
  DeformationGraph coarse, fine;
};

/// One pair for each surface. Those must be on one device, and outlive the graphs.
std::vector<TrackingGraphs> build_graphs(std::span<const ViewSurface> surfaces);

}  // namespace vrecon
