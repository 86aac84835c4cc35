#pragma once

#include <optional>
#include <string>
#include <vector>
#include <vrecon/camera/lens.hpp>

namespace vrecon {

/// The most cameras that a rig may have.
inline constexpr int kMaxCameras = 8;

/// The largest distance between two cameras. A larger one suggests translations that are not in metres.
inline constexpr float kMaxRigSpanM = 30;

/// The largest distance of a camera from the world's origin. Further out, 32-bit vertices lose the surface's detail.
inline constexpr float kMaxFromOriginM = 200;

/// The largest depth unit of images that hold integers. A larger unit makes sense only for images of floats.
inline constexpr float kCoarsestDepthStepM = 0.02f;

/// The calibration of one RGB-D camera.
struct Camera {
  std::string name;             ///< Messages use this name, which is unique in the rig.
  float depth_unit_m = 0.001f;  ///< A depth pixel's value times this is metres along z.
  Pose world_from_depth = Pose::Identity();
  Lens depth;

  /// The colour camera's intrinsics. Without them, the colour image is taken to be registered to the depth image.
  std::optional<Lens> color{};
  Pose color_from_depth = Pose::Identity();
  std::string serial{};  ///< The serial number, if known, ties the camera to its recordings.

  /// If the camera's depth files hold floats, this is how many metres their 1.0 stands for, and is what rig.json calls
  /// depth_unit_m. The floats are rounded to steps of `depth_unit_m` as they are read.
  std::optional<float> float_depth_unit_m{};

  /// Returns the lens of the colour image, which is the depth lens if the two images are registered.
  const Lens& color_lens() const { return color ? *color : depth; }

  Viewpoint depth_viewpoint() const { return {depth, world_from_depth}; }
  Viewpoint color_viewpoint() const { return {color_lens(), world_from_depth * color_from_depth.inverse()}; }
};

/// A set of calibrated cameras that record together.
struct Rig {
  std::vector<Camera> cameras;  ///< From 1 to kMaxCameras.
  float fps = 30;
  std::optional<Vec3> up{};  ///< The upward direction in the world, if it is known.
};

/// Throws an Error that names the camera and field if the rig cannot be a real one, or is beyond the limits above.
void validate(const Rig& rig);

/// Returns the rig in another coordinate frame.
Rig transform(Rig rig, const Pose& target_from_source);

/// Returns the point nearest to the cameras' axes. For cameras that all look one way, it is 2 m ahead of them.
Vec3 find_focus(const Rig& rig);

/// Returns the direction from the subject toward the first camera, from which meshes are first shown.
inline Vec3 toward_first_camera(const Rig& rig) { return -rig.cameras[0].world_from_depth.linear().col(2); }

/// Returns the rig's `up` as a unit vector or, if it has none, an estimate from how the cameras stand.
Vec3 up_direction(const Rig& rig);

}  // namespace vrecon
