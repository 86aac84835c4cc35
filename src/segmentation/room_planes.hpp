#pragma once

#include <span>
#include <vrecon/camera/frame.hpp>

namespace vrecon {

using Plane = Eigen::Hyperplane<float, 3>;

/// A floor, wall or ceiling, as one camera measured it.
struct RoomPlane {
  Plane plane;  ///< In the camera's frame; its normal points into the room.
  float area_m2 = 0;
  float noise_m = 0;  ///< The standard deviation of the measurements about it.
  float reach_m = 0;  ///< The camera measured it out to about this depth.
};

/// The planes of more than 0.7 square metres that have hardly anything behind them.
std::vector<RoomPlane> find_room_planes(const Image<std::uint16_t>& depth, const Camera& camera);

/// The largest of the planes that face within 40 degrees of `up`, a direction in the camera's frame; or null.
const RoomPlane* find_floor(std::span<const RoomPlane> planes, const Vec3& up);

/// The floor in the world, from each camera's planes, if any camera sees it.
std::optional<Plane> find_world_floor(const Rig& rig, std::span<const std::vector<RoomPlane>> planes);

/// The plane through most of the points, by least squares that leave out those far from `guess` and then from itself.
/// The points are in a camera's frame, and the plane faces it.
Plane fit_plane(std::span<const Vec3> points_m, Plane guess, float reach_m);

}  // namespace vrecon
