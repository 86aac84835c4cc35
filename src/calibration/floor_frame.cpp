// Chooses the world frame of a calibrated rig from the floor that its cameras see.
#include <algorithm>

#include "calibration/calibration.hpp"
#include "depth/room_planes.hpp"

namespace vrecon {

bool stand_on_floor(Rig& rig, std::span<const FrameSet> frames) {
  // A first camera that is this close to straight above the origin gives no direction for +Z.
  constexpr float kMinCameraOffsetM = 0.01f;

  const std::vector<Image<std::uint16_t>> depths = steady_depth(rig, frames);
  std::vector<std::vector<RoomPlane>> planes(depths.size());
  std::ranges::transform(depths, rig.cameras, planes.begin(),
                         [](const auto& depth, const Camera& camera) { return find_room_planes(depth, camera); });
  const std::optional<Plane> floor = find_world_floor(rig, planes);
  const Plane ground = floor.value_or(Plane(up_direction(rig), find_focus(rig)));

  const Vec3 origin_m = ground.projection(find_focus(rig));
  const Vec3 to_camera_m = ground.projection(rig.cameras[0].world_from_depth.translation()) - origin_m;
  const Vec3 y_axis = ground.normal();
  const Vec3 z_axis = to_camera_m.norm() > kMinCameraOffsetM ? to_camera_m.normalized() : y_axis.unitOrthogonal();
  Pose old_from_new(Eigen::Translation3f{origin_m});
  old_from_new.linear() << y_axis.cross(z_axis), y_axis, z_axis;

  for (Camera& camera : rig.cameras) camera.world_from_depth = old_from_new.inverse() * camera.world_from_depth;
  rig.up = Vec3::UnitY();
  return floor.has_value();
}

}  // namespace vrecon
