#include "segmentation/capture_volume.hpp"

#include <algorithm>

namespace vrecon {
namespace {

/// The volume reaches this far behind each camera, to include somebody who stands beside it.
constexpr float kBehindCameraM = 0.4f;

/// Further than this from every camera, depth is too coarse to make a mesh of.
constexpr float kFarthestM = 6;

}  // namespace

CaptureVolume::CaptureVolume(const Rig& rig, const Vec3& up, const std::optional<Box>& bounds_m)
    : bounds_m_(bounds_m), up_(up), focus_m_(find_focus(rig)) {
  constexpr float kLeastLevelShare = 0.3f;    // A camera that looks more steeply down has no front and back.
  constexpr float kMostCommonHeading = 0.6f;  // Cameras whose mean heading is shorter than this face each other.
  Vec3 mean_heading = Vec3::Zero();
  std::vector<float> radii_m;
  for (const Camera& camera : rig.cameras) {
    const Vec3 aside = camera.world_from_depth.linear().col(2).cross(up);
    const bool has_heading = aside.norm() > kLeastLevelShare;
    CameraAxes axes{camera.depth_viewpoint(), camera.world_from_depth.translation(), Vec3::Zero(), Vec3::Zero()};
    if (has_heading) {
      axes.aside = aside.normalized();
      axes.ahead = up.cross(axes.aside);
      radii_m.push_back((axes.position_m - focus_m_).cross(up).norm());
    }
    mean_heading += axes.ahead;
    cameras_.push_back(axes);
  }
  if (mean_heading.norm() < kMostCommonHeading * float(radii_m.size())) ring_radius_m_ = std::ranges::min(radii_m);
}

bool CaptureVolume::contains(const Vec3& middle_m) const {
  if (bounds_m_) return true;
  const auto is_behind = [&](const CameraAxes& axes) {
    return axes.ahead.dot(middle_m - axes.position_m) < -kBehindCameraM;
  };
  const auto is_near = [&](const CameraAxes& axes) { return (middle_m - axes.position_m).norm() < kFarthestM; };
  return std::ranges::none_of(cameras_, is_behind) && std::ranges::any_of(cameras_, is_near);
}

bool CaptureVolume::encircles(const Vec3& middle_m) const {
  constexpr float kInnerShare = 0.9f;
  if (bounds_m_ || !ring_radius_m_) return contains(middle_m);
  return (middle_m - focus_m_).cross(up_).norm() < kInnerShare * *ring_radius_m_;
}

int CaptureVolume::count_cameras_on(const Vec3& point_m) const {
  return int(
      std::ranges::count_if(cameras_, [&](const CameraAxes& axes) { return axes.viewpoint.project(point_m).z() > 0; }));
}

float CaptureVolume::centrality(const Vec3& point_m) const {
  constexpr float kWidthRad = 0.25f;
  if (bounds_m_) return 1;
  float squared_sines = 0;
  for (const CameraAxes& axes : cameras_)
    squared_sines += square(axes.aside.dot((point_m - axes.position_m).normalized()));
  return std::exp(-squared_sines / (float(cameras_.size()) * square(kWidthRad)));
}

}  // namespace vrecon
