#pragma once

#include <vrecon/camera/rig.hpp>

namespace vrecon {

/// The space in which subjects are looked for. All points are in the rig's world.
class CaptureVolume {
 public:
  /// `bounds_m`, if given, replace the space that the cameras' positions suggest.
  CaptureVolume(const Rig& rig, const Vec3& up, const std::optional<Box>& bounds_m);

  bool has_bounds() const { return bounds_m_.has_value(); }

  /// Returns whether a point may be part of a subject at all. Only bounds cut through things.
  bool is_within_bounds(const Vec3& point_m) const { return !bounds_m_ || bounds_m_->contains(point_m); }

  /// Returns whether something whose middle is here is in the volume: behind no camera, and not far from all of them.
  bool contains(const Vec3& middle_m) const;

  /// Returns whether it is also within the ring of cameras, if they stand in one. Onlookers sit at its edge.
  bool encircles(const Vec3& middle_m) const;

  /// Returns how many cameras have a point within their images.
  int count_cameras_on(const Vec3& point_m) const;

  /// Returns how much the cameras are aimed at a point: 1 on all their axes, and falling to 0 some 25 degrees aside.
  float centrality(const Vec3& point_m) const;

 private:
  /// A camera, with its level directions ahead and to the side.
  struct CameraAxes {
    Viewpoint viewpoint;
    Vec3 position_m, ahead, aside;
  };

  std::vector<CameraAxes> cameras_;
  std::optional<Box> bounds_m_;
  Vec3 up_, focus_m_;
  std::optional<float> ring_radius_m_;
};

}  // namespace vrecon
