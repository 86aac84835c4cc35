#pragma once

#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/mesh.hpp>

#include "fusion/tracking.hpp"

namespace vrecon::experiments {

/// Nodes on the key surface, which carry the space around them into the live frame.
class WarpField {
 public:
  /// Adds nodes where the key surface has none. They start with the motion of the nearest.
  void cover(const Mesh& key);

  /// Moves the nodes as vrecon's tracker finds that `model`, the surface as it lies now, moves to `frame`.
  /// A node that no camera sees goes with its neighbours.
  void follow(const TrackableFrame& model, const TrackableFrame& frame);

  /// From key to live; NaN far from all nodes. It is quick if the points lie close together.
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
