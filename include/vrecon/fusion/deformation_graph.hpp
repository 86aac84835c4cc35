#pragma once

#include <vrecon/fusion/view_surface.hpp>

namespace vrecon {

/// Nodes on one view's surface, each of which carries the surface near it rigidly. Edges and weights follow the
/// surface and stop at steps in depth and at sharp valleys, so parts that merely touch are not joined.
struct DeformationGraph {
  /// How one surfel follows the nodes.
  struct Anchor {
    int surfel = 0;  ///< Its index in the view's surfels.
    int owner = 0;   ///< The node whose patch it lies on.
    std::array<int, 4> nodes{};
    std::array<float, 4> weights{};  ///< They sum to 1.
  };

  std::vector<Vec3> nodes_m;
  std::vector<std::pair<int, int>> edges;  ///< Each in both directions, sorted.
  std::vector<Anchor> anchors;             ///< One for each valid surfel, in their order.

  DeformationGraph() = default;

  /// A node stands for each connected patch within a square of `cell` x `cell` surfels.
  DeformationGraph(const ViewSurface& surface, int cell);
};

}  // namespace vrecon
