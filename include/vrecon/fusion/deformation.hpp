#pragma once

#include <vrecon/fusion/deformation_graph.hpp>

namespace vrecon {

using Warp = Eigen::Matrix<float, 3, 4, Eigen::DontAlign>;  ///< Moves p to warp * p.homogeneous().

/// A wish that a moved surfel lie on a plane.
struct PlaneMatch {
  int anchor = 0;
  Vec3 normal = Vec3::Zero();
  float distance_m = 0;  ///< From the plane to the surfel as it is moved now, along the normal.
  float weight = 0;
};

/// A rigid motion for each node of a graph (embedded deformation).
class Deformation {
 public:
  /// No motion. `graph` and `surface` must outlive this.
  Deformation(const DeformationGraph& graph, const ViewSurface& surface);

  /// Takes over the motion of another graph on the same surface.
  void start_from(const Deformation& coarser);

  const DeformationGraph& graph() const { return *graph_; }

  /// The blend of the nodes' motions at an anchor.
  Warp warp(int anchor) const;
  Surfel moved(int anchor) const;

  /// One Gauss-Newton step on the matches plus `stiffness` times an as-rigid-as-possible term, solved by conjugate
  /// gradients. An edge that is stretched far counts for little, so parts that are wrongly joined can still part.
  void improve(std::span<const PlaneMatch> matches, float stiffness);

 private:
  const DeformationGraph* graph_;
  const Surfel* surfels_;
  std::vector<Warp> motions_;
};

}  // namespace vrecon
