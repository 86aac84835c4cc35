#pragma once

#include <vrecon/depth/depth_map.hpp>

/// Corrects the direction in which a colour camera looks, relative to its depth camera.
///
/// The subject's outline in the depth image should lie on an edge in the photo. So this maximises
///
///     sum over outline points i of  edge_i(J_i . w + g)
///
/// over a small rotation w of the colour camera and a growth g of the outline, which absorbs a mask that is too tight
/// or too loose. edge_i(t) is the photo's contrast at the angle t outward from point i, and J_i says how w moves the
/// point in that direction.
namespace vrecon {

/// The edges in a camera's photos, across the outlines in its depth.
struct OutlineProfiles {
  static constexpr int kReach = 24;  ///< A profile has this many steps to either side.
  static constexpr float kStepRad = 0.1f * kPi / 180;

  struct Point {
    Vec3 jacobian;
    std::array<float, 2 * kReach + 1> contrast;  ///< With its mean subtracted.
  };
  std::vector<Point> points;

  /// Adds one frame's outline. `map` is on the CPU. An empty photo adds nothing.
  void add(const DepthMap& map, const Image<Rgb>& photo, const Camera& camera);
};

/// Turns the camera's color_from_depth, if that clearly puts the outlines on edges. Returns the angle, or 0.
float align_color_camera(Camera& camera, const OutlineProfiles& profiles);

}  // namespace vrecon
