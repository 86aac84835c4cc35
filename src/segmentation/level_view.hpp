#pragma once

#include <span>
#include <vrecon/camera/lens.hpp>
#include <vrecon/core/image.hpp>

/// The form in which PersonNet is shown a depth image, whatever camera took it.
namespace vrecon {

/// At this focal length a head 2.5 m away is 7 pixels wide, and a Kinect's whole image has 15,000.
inline constexpr float kLevelFocalPx = 100;

/// A level view's sides are multiples of this, so that the network can halve it four times.
inline constexpr int kLevelSideStepPx = 16;

/// Depth as a small pinhole camera would see it from the same place, looking the same way, but not rolled to one side.
struct LevelView {
  Image<float> depth_m;  ///< 0 where nothing was measured.
  Vec2 center_px = Vec2::Zero();
  Vec3 up = -Vec3::UnitY();  ///< In the view's own axes, so its x is about 0.

  Vec3 ray(int x, int y) const { return ((Vec2(float(x), float(y)) - center_px) / kLevelFocalPx).homogeneous(); }
};

class Leveller {
 public:
  /// `up` is in the camera's axes.
  Leveller(const Lens& lens, const Vec3& up);

  LevelView level(const Image<std::uint16_t>& depth, float depth_unit_m) const;

  /// For each pixel of the level view, the index in the camera's image of the pixel that it shows, or -1.
  const Image<int>& sources() const { return sources_; }

  /// Returns where the level view shows the camera's ray through (x, y, 1).
  Vec2 locate_px(const Vec2& ray) const { return level_px_from_ray_ * ray + center_px_; }

 private:
  Eigen::Matrix2f level_px_from_ray_;
  Vec2 center_px_;
  Vec3 up_;
  Image<int> sources_;
};

inline constexpr int kPersonFeatures = 16;

/// Writes kPersonFeatures numbers for each pixel, row after row. They say how far away and how high the pixel is, how
/// its depth steps to its four neighbours at two scales, and how the surface slopes and curves there.
void encode_person_features(const LevelView& view, std::span<float> features);

}  // namespace vrecon
