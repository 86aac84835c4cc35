#pragma once

#include <vrecon/camera/rig.hpp>

#include "depth/room_planes.hpp"
#include "segmentation/person_net.hpp"

namespace vrecon {

/// A mask's value on a subject.
inline constexpr std::uint8_t kSubject = 255;

/// One camera's image at PersonNet's size, with what PersonNet made of it.
struct MarkedView {
  Image<float> depth_m, log_odds;  ///< Both are empty if the camera has no image.
};

/// Returns how far apart two depths of one surface can be near this depth, whatever the kind of camera.
inline float depth_tolerance_m(float depth_m) { return 0.015f + 0.005f * square(depth_m); }

/// What is known of the room from one camera's place.
class BackgroundModel {
 public:
  /// `planes` are those that the camera saw. `empty_room` may be empty.
  BackgroundModel(const Camera& camera, const Vec3& up, std::vector<RoomPlane> planes,
                  const std::optional<Plane>& world_floor, Image<std::uint16_t> empty_room);

  const Leveller& leveller() const { return leveller_; }

  /// For each pixel of the camera's image, its point on the plane z = 1.
  const Image<Vec2>& rays() const { return rays_; }

  /// Returns whether a depth at this pixel is that of the floor, a wall, the ceiling or the empty room.
  bool is_room(int pixel, float depth_m) const {
    if (depth_m > planes_m_.pixels[pixel]) return true;
    return !empty_room_.empty() &&
           std::abs(depth_m - depth_unit_m_ * float(empty_room_.pixels[pixel])) < depth_tolerance_m(depth_m);
  }

  /// Learns what stands still and what does not, from images that are spread over the capture.
  void learn_motion(std::span<const MarkedView* const> views);

  /// Returns whether the camera has at another time seen through this depth, at a pixel of its level view.
  bool was_empty(int level_pixel, float depth_m) const {
    return !free_m_.empty() && depth_m + 2 * depth_tolerance_m(depth_m) < free_m_.pixels[level_pixel];
  }

  /// Returns PersonNet's mean answer over the capture, if the pixel has had this depth throughout.
  std::optional<float> steady_log_odds(int level_pixel, float depth_m) const;

  /// `mask` marks the people in this image. Where they stand still, they are expected in all other frames too.
  void learn_people(const MarkedView& view, const Image<std::uint8_t>& mask);

  /// Learns where the room gives a depth. `mask` marks the subjects in this image.
  void learn_returns(const Image<std::uint16_t>& depth, const Image<std::uint8_t>& mask);

  /// Returns whether the room gives a depth at this pixel, so that a hole there is something else.
  bool returns_depth(int pixel) const { return returns_.pixels[pixel] > 0; }

 private:
  void cut_planes(const Camera& camera, std::vector<RoomPlane> planes, const std::optional<Plane>& world_floor);

  float depth_unit_m_;
  Leveller leveller_;
  Image<Vec2> rays_;
  Image<float> planes_m_;  ///< The depth at which a ray comes within noise of one of the room's planes.
  Image<std::uint16_t> empty_room_;
  Image<std::int8_t> returns_;  ///< How much more often the room gave a depth than not.

  // At the size of the level view.
  Image<float> free_m_;
  MarkedView steady_;
};

}  // namespace vrecon
