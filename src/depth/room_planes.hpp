#pragma once

#include <span>
#include <vrecon/camera/frame.hpp>

namespace vrecon {

using Plane = Eigen::Hyperplane<float, 3>;

/// A plane that passes nearer than this to a camera is seen too much from the side to be measured.
inline constexpr float kNearestPlaneM = 0.15f;

/// A floor, wall or ceiling, as one camera measured it.
struct RoomPlane {
  Plane plane;  ///< In the camera's frame, with its normal pointing into the room.
  float area_m2 = 0;
  float noise_m = 0;             ///< The standard deviation of the measurements about it.
  Vec3 center_m = Vec3::Zero();  ///< The middle of the part that was measured, on the plane.
};

/// Returns the large planes that have hardly anything behind them. They are found one after another, by RANSAC.
std::vector<RoomPlane> find_room_planes(const Image<std::uint16_t>& depth, const Camera& camera);

/// Returns them for each camera, from the first of these frames in which it has a depth image. A camera that has
/// an image in `empty_room` takes them from that instead.
std::vector<std::vector<RoomPlane>> find_room_planes(std::span<const FrameSet> frames, const Rig& rig,
                                                     std::span<const Image<std::uint16_t>> empty_room = {});

/// Returns the largest of the planes that face within 40 degrees of `up`, a direction in the camera's frame; or null.
const RoomPlane* find_floor(std::span<const RoomPlane> planes, const Vec3& up);

/// Returns the floor in the world, as a mean of each camera's, if any camera sees it.
std::optional<Plane> find_world_floor(const Rig& rig, std::span<const std::vector<RoomPlane>> planes);

/// Returns the plane that minimises the sum of (distance of p to the plane / p.z^2)^2, over the points p within
/// `reach_m` of `guess` and then of itself. The points are in a camera's frame, whose noise grows with the square of
/// depth, and the plane faces that camera.
Plane fit_plane(std::span<const Vec3> points_m, Plane guess, float reach_m);

}  // namespace vrecon
