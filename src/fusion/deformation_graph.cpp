#include "core/launch.hpp"
#include "fusion/graph_kernels.hpp"

namespace vrecon {
namespace {

/// Surfels are about 1.35 cm apart. Raising either number makes tracking quicker and less exact.
struct GraphDensity {
  int cell_surfels = 1;   ///< About the distance between nodes.
  int sample_stride = 1;  ///< One in this many surfels is matched.
};
constexpr GraphDensity kCoarseGraph{.cell_surfels = 9, .sample_stride = 7};  ///< Nodes about 12 cm apart.
constexpr GraphDensity kFineGraph{.cell_surfels = 4, .sample_stride = 3};    ///< Nodes about 5 cm apart.

/// Returns an unfilled graph with room for the worst case, in which every surfel is a node.
DeformationGraph allocate_graph(const ViewSurface& surface, const GraphDensity& density) {
  const Device device = surface.device();
  const ImageView<const Surfel>& surfels = surface.view().surfels;
  const std::int64_t count = std::int64_t{surfels.width} * surfels.height;
  DeformationGraph graph;
  graph.skinning = {device, count};
  graph.nodes = {device, count};
  graph.skinning_indices = {device, count};
  graph.influence_starts = {device, count + 1};
  graph.influences = {device, kNodesPerSurfel * count};
  graph.view = {.surfels = surfels,
                .cell_surfels = density.cell_surfels,
                .sample_stride = density.sample_stride,
                .skinning = graph.skinning.data(),
                .skinning_indices = graph.skinning_indices.data(),
                .nodes = graph.nodes.data(),
                .influence_starts = graph.influence_starts.data(),
                .influences = graph.influences.data()};
  return graph;
}

/// Records the size that a graph turned out to have. Shrinking a Buffer does not move it, so the view stays valid.
void trim_graph(DeformationGraph& graph, const BuildGraph::Size& size) {
  graph.view.valid_surfel_count = size.valid_surfels;
  graph.view.node_count = size.nodes;
  graph.skinning.resize(size.valid_surfels, {});
  graph.nodes.resize(size.nodes, {});
}

}  // namespace

std::vector<TrackingGraphs> build_graphs(std::span<const ViewSurface> surfaces) {
  if (surfaces.empty()) return {};
  const Device device = surfaces[0].device();
  std::vector<TrackingGraphs> graphs(surfaces.size());

  // All graphs are built in one launch. Task 2 s builds the coarse graph of surface s, and task 2 s + 1 the fine one.
  std::vector<BuildGraph> tasks;
  std::vector<Buffer<int>> scratch;
  Buffer<BuildGraph::Size> sizes(device, 2 * std::ssize(surfaces));
  for (std::size_t s = 0; s < surfaces.size(); ++s) {
    graphs[s] = {.coarse = allocate_graph(surfaces[s], kCoarseGraph), .fine = allocate_graph(surfaces[s], kFineGraph)};
    for (const DeformationGraph* graph : {&graphs[s].coarse, &graphs[s].fine}) {
      scratch.emplace_back(device, BuildGraph::kScratchPerSurfel * graph->skinning.size());
      tasks.push_back({.graph = graph->view,
                       .surfel_m = surfaces[s].surfel_m(),
                       .scratch = scratch.back().data(),
                       .size = sizes.data() + tasks.size()});
    }
  }
  launch_teams(device, tasks);

  const std::vector<BuildGraph::Size> found = sizes.download();
  for (std::size_t s = 0; s < surfaces.size(); ++s) {
    trim_graph(graphs[s].coarse, found[2 * s]);
    trim_graph(graphs[s].fine, found[2 * s + 1]);
  }
  return graphs;
}

}  // namespace vrecon
