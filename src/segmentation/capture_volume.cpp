#include "segmentation/capture_volume.hpp"

#include <algorithm>

namespace vrecon {
namespace {

/// Somebody who stands beside a camera is still on the stage, so it reaches this far behind each.
constexpr float kBehindCameraM = 0.4f;

/// Further than this from every camera, depth is too coarse to make a mesh of.
constexpr float kFarthestM = 6;

}  // namespace


Stage::Stage(const Rig& rig, const Vec3& up, const std::optional<Box>& bounds_m)
    : bounds_m_(bounds_m), up_(up), focus_m_(find_focus(rig)) {
  constexpr float kLeastLevelShare = 0.3f;    // A camera that looks more steeply down has no front and back.
  constexpr float kMostCommonHeading = 0.6f;  // Cameras whose mean heading is shorter than this face each other.
  Vec3 mean_heading = Vec3::Zero();
  std::vector<float> radii_m;
  for (const Camera& camera : rig.cameras) {
    const Vec3 aside = camera.world_from_depth.linear().col(2).cross(up);
    const bool has_heading = aside.norm() > kLeastLevelShare;
    Post post{camera.depth_viewpoint(), camera.world_from_depth.translation(), Vec3::Zero(), Vec3::Zero()};
    if (has_heading) {
      post.aside = aside.normalized();
      post.ahead = up.cross(post.aside);
      radii_m.push_back((post.place_m - focus_m_).cross(up).norm());
    }
    mean_heading += post.ahead;
    posts_.push_back(post);
  }
  if (mean_heading.norm() < kMostCommonHeading * float(radii_m.size())) ring_radius_m_ = std::ranges::min(radii_m);
}

bool Stage::holds(const Vec3& middle_m) const {
  if (bounds_m_) return true;
  const auto is_behind = [&](const Post& post) { return post.ahead.dot(middle_m - post.place_m) < -kBehindCameraM; };
  const auto is_near = [&](const Post& post) { return (middle_m - post.place_m).norm() < kFarthestM; };
  return std::ranges::none_of(posts_, is_behind) && std::ranges::any_of(posts_, is_near);
}

bool Stage::encircles(const Vec3& middle_m) const {
  constexpr float kInnerShare = 0.9f;
  if (bounds_m_ || !ring_radius_m_) return holds(middle_m);
  return (middle_m - focus_m_).cross(up_).norm() < kInnerShare * *ring_radius_m_;
}

int Stage::count_cameras_on(const Vec3& point_m) const {
  return int(std::ranges::count_if(posts_, [&](const Post& post) { return post.viewpoint.project(point_m).z() > 0; }));
}

float Stage::centrality(const Vec3& point_m) const {
  constexpr float kWidthRad = 0.25f;
  if (bounds_m_) return 1;
  float squared_sines = 0;
  for (const Post& post : posts_) squared_sines += square(post.aside.dot((point_m - post.place_m).normalized()));
  return std::exp(-squared_sines / (float(posts_.size()) * square(kWidthRad)));
}

}  // namespace vrecon
