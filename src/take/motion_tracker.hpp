#pragma once

#include <vrecon/take/tracker.hpp>

#include "take/mesh_graph.hpp"
#include "take/running_mean.hpp"
#include "take/tracking_target.hpp"

namespace vrecon {

/// Finds how a keyframe's surface has moved in each later frame, by embedded deformation on two graphs.
///
/// The coarse graph finds the large motion since the frame before. It starts where that motion was heading, and is
/// drawn by closest points, both from the surface to the target and back. The fine graph holds the whole motion since
/// the keyframe, so that errors do not add up. To the energy of fusion/tracking.hpp it adds
///
///     sum over samples s of  w_s cauchy(|C(warp(p_s)) - c_s|)
///
/// where C is the target's blurred colour and c_s is the sample's own. Shape alone would let a skirt or a sleeve slip
/// around its axis.
class MotionTracker {
 public:
  /// `before` is the tracker that followed the subject up to this keyframe, if there is one. It gives the velocities.
  MotionTracker(const TrackingTarget& keyframe, const TakeTrackingOptions& options, const MotionTracker* before);

  void follow(const TrackingTarget& target);

  /// Deforms the keyframe onto the last target.
  const MeshGraph& graph() const { return fine_; }

 private:
  static constexpr int kBlurs = int(TrackingTarget::kColorBlursM.size());

  /// A point of the keyframe that is matched in each target.
  struct Sample {
    Vec3 rest_m, normal;
    MeshGraph::Binding on_coarse, on_fine;
    float confidence = 0;  ///< In the keyframe.
    std::array<Vec3, kBlurs> colors;
    RunningMean color_mean;
    int match = 0;  ///< A vertex of the last target.
  };

  void follow_coarsely(const TrackingTarget& target);
  void follow_finely(const TrackingTarget& target);
  static PlaneMatch match_color(const Sample& sample, const Vec3& point_m, const TrackingTarget& target, int blur);
  void learn_colors(const TrackingTarget& target);

  TakeTrackingOptions options_;
  MeshGraph coarse_, fine_;
  std::vector<Sample> samples_;
  std::vector<MeshGraph::Binding> coarse_on_fine_, fine_on_coarse_;  ///< Each graph's nodes, bound to the other graph.
  std::vector<Vec3> coarse_rest_m_;                                  ///< The coarse nodes in the keyframe.
  std::vector<Vec3> velocities_m_;                                   ///< The coarse nodes move this far in a frame.
};

}  // namespace vrecon
