#pragma once

#include <optional>
#include <string>
#include <vector>
#include <vrecon/camera/lens.hpp>

namespace vrecon {

inline constexpr int kMaxCameras = 8;
inline constexpr float kMaxRigSpanM = 30;      ///< Between two cameras.
inline constexpr float kMaxFromOriginM = 200;  ///< Further out, 32-bit vertices lose the detail.

inline constexpr float kCoarsestDepthStepM = 0.02f;  ///< A larger depth unit can only be that of floats.

struct Camera {
  std::string name;
  float depth_unit_m = 0.001f;  ///< A depth pixel's value times this is metres along z.
  Pose world_from_depth = Pose::Identity();
  Lens depth;
  std::optional<Lens> color{};  ///< Without it, colour is registered to depth.
  Pose color_from_depth = Pose::Identity();
  std::string serial{};  ///< Optional. It ties the camera to its recordings.

  /// Where the camera's depth files hold floats, this is the metres in their 1.0, and is what rig.json calls
  /// depth_unit_m. They are rounded to steps of `depth_unit_m` as they are read.
  std::optional<float> float_depth_unit_m{};

  const Lens& color_lens() const { return color ? *color : depth; }
  Viewpoint depth_viewpoint() const { return {depth, world_from_depth}; }
  Viewpoint color_viewpoint() const { return {color_lens(), world_from_depth * color_from_depth.inverse()}; }
};

struct Rig {
  std::vector<Camera> cameras;
  float fps = 30;
  std::optional<Vec3> up{};  ///< In the world frame.
};

/// Throws an Error that names the camera and field if the rig cannot be a real one, or is beyond the limits above.
void validate(const Rig& rig);

/// The rig's `up` as a unit vector or, without one, an estimate from how the cameras stand.
Vec3 up_direction(const Rig& rig);

}  // namespace vrecon
