#include "core/launch.hpp"
#include "fusion/tracking_kernels.hpp"

namespace vrecon {
namespace {

/// The memory that one request is tracked in. The coarse motions carry over from one target to the next. Both graphs
/// use the same NormalEquations, one after the other.
class TrackingWorkspace {
 public:
  TrackingWorkspace(const TrackingGraphs& graphs, Device device)
      : coarse_(graphs.coarse.view),
        fine_(graphs.fine.view),
        coarse_motions_(device, coarse_.node_count, Warp::Identity()),
        fine_motions_(device, fine_.node_count),
        storage_(device, fine_.valid_surfel_count, std::max(coarse_.node_count, fine_.node_count)),
        patch_fits_(device, fine_.node_count),
        smoothed_fits_(device, fine_.node_count) {}

  TrackSurface make_task(const ViewSurface& target, const TrackingOptions& options, TrackedSurface& result) {
    const NormalEquations equations = storage_.equations();
    result.surfels = {target.device(), fine_.surfels.width, fine_.surfels.height};
    result.total_trust = {target.device(), 1};
    return {.options = options,
            .coarse = {.graph = coarse_, .motions = coarse_motions_.data(), .equations = equations},
            .fine = {.graph = fine_, .motions = fine_motions_.data(), .equations = equations},
            .target = target.view(),
            .surfel_m = target.surfel_m(),
            .patch_fits = patch_fits_.data(),
            .smoothed_fits = smoothed_fits_.data(),
            .tracked = result.surfels.pixels.data(),
            .total_trust = result.total_trust.data()};
  }

 private:
  GraphView coarse_, fine_;
  Buffer<Warp> coarse_motions_, fine_motions_;
  NormalEquationsStorage storage_;
  Buffer<TrackSurface::FitSums> patch_fits_, smoothed_fits_;
};

}  // namespace

std::vector<std::vector<TrackedSurface>> track(std::span<const TrackingRequest> requests,
                                               const TrackingOptions& options) {
  if (requests.empty()) return {};
  const Device device = requests[0].source->fine.nodes.device();
  std::vector<TrackingWorkspace> workspaces;
  workspaces.reserve(requests.size());
  for (const TrackingRequest& request : requests) workspaces.emplace_back(*request.source, device);

  // Round k tracks every request that has a k-th target into that target.
  std::vector<std::vector<TrackedSurface>> results(requests.size());
  for (std::size_t round = 0;; ++round) {
    std::vector<TrackSurface> tasks;
    for (std::size_t r = 0; r < requests.size(); ++r) {
      if (round >= requests[r].targets.size()) continue;
      TrackedSurface& result = results[r].emplace_back();
      tasks.push_back(workspaces[r].make_task(*requests[r].targets[round], options, result));
    }
    if (tasks.empty()) return results;
    launch_teams(device, tasks);
  }
}

}  // namespace vrecon
