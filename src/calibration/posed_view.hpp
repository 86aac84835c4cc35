#pragma once

#include <vrecon/depth/depth_map.hpp>

/// Coarse comparisons of depth maps, which still make sense when the poses are far too wrong for ICP.
namespace vrecon {

/// A sparse sample of one depth map, with a pose and a depth scale that can be changed to try out a correction.
struct PosedView {
  /// A point of the surface, in the camera's frame.
  struct Sample {
    Vec3 point_m;
    Vec3 normal;  ///< Zero at an edge.
  };

  const DepthMap* map;  ///< Must outlive the view.
  std::vector<Sample> samples;
  Crop crop;              ///< Its viewpoint holds the pose that is being tried.
  float depth_scale = 1;  ///< Every measured depth is multiplied by this.
  float image_share = 0;  ///< The share of the camera's image that the subject covers.

  PosedView(const DepthMap& source, const Pose& world_from_camera);

  void set_pose(const Pose& world_from_camera);
  Vec3 rotate_to_world(const Vec3& direction) const { return crop.viewpoint.rotation.transpose() * direction; }
  Vec3 world_point_m(const Sample& sample) const {
    return crop.viewpoint.center_m + rotate_to_world(depth_scale * sample.point_m);
  }
};

/// Two views are consistent if they overlap, and neither puts much of its surface where the other saw empty space.
/// Returns the first view that no chain of consistent pairs joins to the largest group of views, if there is one.
std::optional<int> find_inconsistent_view(const std::vector<PosedView>& views);

/// Returns the median point-to-plane distance from `view`, which is one of `all`, to the others. There is none if they
/// share too little surface.
std::optional<float> disagreement_m(const PosedView& view, const std::vector<PosedView>& all);

/// Returns the mean of the views' disagreements. A view that overlaps no other disagrees as much as a view can.
float mean_disagreement_m(const std::vector<PosedView>& views);

/// Returns the share of a view's samples that another camera saw through, as a mean over all pairs of views.
float share_in_empty_space(const std::vector<PosedView>& views);

}  // namespace vrecon
