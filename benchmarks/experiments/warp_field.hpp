#pragma once

#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/mesh.hpp>

#include "fusion/tracking.hpp"

namespace vrecon::experiments {

/// Nodes on the key surface. Each has a rigid motion, which carries the space around it into the live frame.
class WarpField {
 public:
  /// Adds nodes where the key surface has none. Each starts with the motion of the nearest node.
  void cover(const Mesh& key);

  /// Tracks `model`, which is the surface in its last pose, into `frame` with vrecon's tracker, and moves the nodes
  /// likewise. A node that no camera sees goes with its neighbours.
  void follow(const TrackableFrame& model, const TrackableFrame& frame);

  /// Moves points from the key pose to the live one. Those far from all nodes become NaN. It is quick if the points
  /// lie close together.
  void carry(std::span<Vec3> points_m) const;

 private:
  struct KeyNode {
    Vec3 key_m;
    Pose live_from_key;
  };
  std::vector<int> nodes_within(const Vec3& key_m, float reach_m) const;

  std::vector<KeyNode> nodes_;
};

}  // namespace vrecon::experiments
