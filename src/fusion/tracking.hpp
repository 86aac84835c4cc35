#pragma once

#include "fusion/deformation_graph.hpp"

namespace vrecon {

using Warp = Eigen::Matrix<float, 3, 4, Eigen::DontAlign>;  ///< Moves p to warp * p.homogeneous().

/// Where one surfel went in another frame.
struct TrackedSurfel {
  Warp warp = Warp::Identity();
  float trust = 0;  ///< 1 where the surface around it fits the other frame to within the noise, 0 where it does not.
};

struct Tracked {
  DeviceImage<TrackedSurfel> surfels;  ///< One for each of the source's; those of invalid ones are unspecified.
  float held = 0;                      ///< The sum of their trust.
};

/// One view's surface, and other frames of the same camera to follow it into, up to about 10 cm at a time. Each starts
/// from where the last ended, so give them in order of their distance in time.
struct TrackingRequest {
  const TrackingGraphs* source = nullptr;
  std::vector<const ViewSurface*> targets;
};

/// For each trail, a result for each target. All are followed at once, and must be on one device.
std::vector<std::vector<Tracked>> track(std::span<const TrackingRequest> trails);

}  // namespace vrecon
