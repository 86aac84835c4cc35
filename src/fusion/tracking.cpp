#include "core/launch.hpp"
#include "fusion/tracking_kernels.hpp"

namespace vrecon {
namespace {

/// The memory that following one trail takes. Both graphs use the same Equations, one after the other.
class Tracker {
 public:
  Tracker(const TrackingGraphs& graphs, Device device)
      : coarse_(graphs.coarse.view),
        fine_(graphs.fine.view),
        coarse_motions_(device, coarse_.node_count, Warp::Identity()),
        fine_motions_(device, fine_.node_count),
        slopes_(device, 4 * fine_.anchor_count),
        directions_(device, most_nodes()),
        changes_(device, fine_.anchor_count),
        edges_(device, Node::kMaxEdges * most_nodes()),
        forces_(device, edges_.size()),
        nodes_(device, most_nodes()),
        fits_(device, 2 * fine_.node_count) {}

  TrackSurface task(const ViewSurface& target, Tracked& result, float* held) {
    const Equations equations{slopes_.data(), changes_.data(), edges_.data(),
                              forces_.data(), nodes_.data(),   directions_.data()};
    result.surfels = {target.device(), fine_.surfels.width, fine_.surfels.height};
    return {{coarse_, coarse_motions_.data(), equations},
            {fine_, fine_motions_.data(), equations},
            target.view(),
            target.surfel_m(),
            fits_.data(),
            result.surfels.pixels.data(),
            held};
  }

 private:
  std::int64_t most_nodes() const { return std::max(coarse_.node_count, fine_.node_count); }

  GraphView coarse_, fine_;
  Buffer<Warp> coarse_motions_, fine_motions_;
  Buffer<Equations::Twist> slopes_, directions_;
  Buffer<float> changes_;
  Buffer<Equations::EdgeRow> edges_;
  Buffer<Equations::Vec4> forces_;
  Buffer<Equations::NodeRows> nodes_;
  Buffer<TrackSurface::Fit> fits_;
};

}  // namespace

std::vector<std::vector<Tracked>> track(std::span<const TrackingRequest> trails) {
  if (trails.empty()) return {};
  const Device device = trails[0].source->fine.nodes.device();
  std::vector<Tracker> trackers;
  trackers.reserve(trails.size());
  for (const TrackingRequest& trail : trails) trackers.emplace_back(*trail.source, device);
  std::vector<std::vector<Tracked>> results(trails.size());
  Buffer<float> held(device, std::ssize(trails), 0);
  for (std::size_t round = 0;; ++round) {
    std::vector<TrackSurface> tasks;
    for (std::size_t t = 0; t < trails.size(); ++t) {
      if (round < trails[t].targets.size())
        tasks.push_back(trackers[t].task(*trails[t].targets[round], results[t].emplace_back(), held.data() + t));
    }
    if (tasks.empty()) return results;
    launch_teams(device, tasks);
    const std::vector<float> sums = held.download();
    for (std::size_t t = 0; t < trails.size(); ++t) {
      if (round < results[t].size()) results[t][round].held = sums[t];
    }
  }
}

}  // namespace vrecon
