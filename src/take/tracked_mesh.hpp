#pragma once

#include <vrecon/geometry/simplify.hpp>

#include "take/motion_tracker.hpp"

namespace vrecon {

/// A keyframe's simplified mesh, as it follows the later frames. The MotionTracker carries it along, and what that
/// leaves, such as new folds, is a displacement of each vertex along its normal, filtered over time.
class TrackedMesh {
 public:
  /// `before` is the mesh that followed the subject up to this keyframe, if there is one.
  TrackedMesh(const TrackingTarget& keyframe, int faces, const TakeOptions& options, const TrackedMesh* before);

  /// Moves the mesh onto the target, and returns whether it fits about as well as a mesh of the target's own would.
  bool follow(const TrackingTarget& target);

  /// The mesh has no colours.
  const Mesh& mesh() const { return mesh_; }

  /// Returns, for each vertex, a vertex of the last target that lies near it.
  const std::vector<int>& matches() const { return matches_; }

 private:
  struct Vertex {
    Vec3 rest_m, normal;
    MeshGraph::Binding binding;
    float keyframe_confidence = 0;
    float displacement_m = 0;
    RunningMean mean;
  };

  void fit_vertices(const TrackingTarget& target);

  /// Returns how far each vertex is to move along its `directions` for the faces around it to lie on the target.
  std::vector<float> find_corrections(const TrackingTarget& target, std::span<const Vec3> directions) const;

  /// Returns the area over which the mesh and the target are clearly apart.
  float misfit_m2(const TrackingTarget& target) const;

  /// Returns the area, on the worst head, that has to be pressed in from its keyframe's shape. A head is nearly rigid,
  /// so this means that the motion has slipped on it, and its nose or ears are being flattened. Surface that is raised
  /// does not count, since whatever touches the head raises it too.
  float head_distortion_m2(const TrackingTarget& target) const;

  MotionTracker motion_;
  Mesh mesh_;
  std::vector<int> matches_;
  std::vector<Vertex> vertices_;
  std::vector<std::vector<int>> heads_;  ///< The faces of each.
  float max_misfit_m2_ = 0, max_head_distortion_m2_ = 0;
};

}  // namespace vrecon
