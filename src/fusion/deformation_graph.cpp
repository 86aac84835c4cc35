#include "core/launch.hpp"
#include "fusion/graph_kernels.hpp"

namespace vrecon {

std::vector<TrackingGraphs> build_graphs(std::span<const ViewSurface> surfaces) {
  if (surfaces.empty()) return {};
  const Device device = surfaces[0].device();
  std::vector<TrackingGraphs> graphs(surfaces.size());
  std::vector<Buffer<int>> scratch;
  std::vector<BuildGraph> tasks;
  Buffer<int> counts(device, 4 * std::ssize(surfaces));
  const auto prepare = [&](DeformationGraph& graph, const ViewSurface& surface, int cell, int every) {
    const ImageView<const Surfel>& surfels = surface.view().surfels;
    const std::int64_t count = std::int64_t{surfels.width} * surfels.height;
    graph.anchors = {device, count};
    graph.nodes = {device, count};
    graph.anchor_numbers = {device, count};
    graph.starts = {device, count + 1};
    graph.holds = {device, 4 * count};
    graph.view = {surfels,
                  cell,
                  every,
                  0,
                  0,
                  graph.anchors.data(),
                  graph.anchor_numbers.data(),
                  graph.nodes.data(),
                  graph.starts.data(),
                  graph.holds.data()};
    tasks.push_back({graph.view, surface.surfel_m(), scratch.emplace_back(device, 3 * count).data(),
                     counts.data() + 2 * tasks.size()});
  };
  for (std::size_t s = 0; s < surfaces.size(); ++s) {
    prepare(graphs[s].coarse, surfaces[s], 9, 3);
    prepare(graphs[s].fine, surfaces[s], 3, 2);
  }
  launch_teams(device, tasks);
  const std::vector<int> found = counts.download();
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    DeformationGraph& graph = t % 2 == 0 ? graphs[t / 2].coarse : graphs[t / 2].fine;
    graph.anchors.resize(graph.view.anchor_count = found[2 * t], {});
    graph.nodes.resize(graph.view.node_count = found[2 * t + 1], {});
  }
  return graphs;
}

}  // namespace vrecon
