#pragma once

#include <vrecon/specular/table.hpp>
#include <vrecon/specular/tone.hpp>

namespace vrecon::specular {

/// What one photo shows around the object, at a range of blurs.
class Background {
 public:
  Background() = default;

  /// `pose` gives the photo's place in the scene. Rays that pass within `hidden_radius` of the origin are not used,
  /// which keeps the object out of a photo that has no mask of it.
  Background(const Photo& photo, const Viewpoint& pose, float hidden_radius);

  const Vec3& center() const { return viewpoint_.center_m; }
  const Viewpoint& viewpoint() const { return viewpoint_; }
  float white() const { return white_; }  ///< Returns the photo's LinearImage::white.

  /// Returns the level whose pixels are about this wide.
  int level_for(float width_rad) const;

  /// Tells quickly whether a ray of any length is close enough to the optical axis that the photo may show it.
  bool may_show(const Vec3& ray) const {
    const float forward = viewpoint_.rotation.row(2).dot(ray);
    return forward > 0 && square(forward) * (1 + viewpoint_.field_radius2) > ray.squaredNorm();
  }

  /// Returns the photo's value along a unit ray, or nothing if the ray is outside the photo or near the object.
  std::optional<Vec3> along(const Vec3& ray, int level) const;

 private:
  Viewpoint viewpoint_;
  float white_ = 1;

  /// Each level has half the size of the one before. The fourth lane is the share of a pixel that shows the
  /// surroundings, and the colours are multiplied by it.
  std::vector<Image<Vec4>> levels_;
};

/// Returns the backgrounds of the views, in their order, and then those of the photos of the room.
std::vector<Background> make_backgrounds(const Views& views);

/// One photo's value at a point of the surroundings, which several photos may show.
struct BackgroundSample {
  int point_index = 0;
  int photo_index = 0;
  Vec3 value;
};

/// Returns `count` points that cover the table evenly, up to `radius` from its foot.
std::vector<Vec3> points_on(const Table& table, float radius, int count);

/// Returns what the photos show at some points of a table, with a blur of about `width` scene units. Photos that graze
/// the table are left out.
std::vector<BackgroundSample> sample_table(std::span<const Background> backgrounds, const Vec3& up,
                                           std::span<const Vec3> points, float width);

/// Returns the unit ray along which a background sees the panorama's sphere in a direction from the origin, or nothing
/// if it points well outside the photo, or the table may be in the way.
std::optional<Vec3> ray_to_sphere(const Background& background, const Vec3& direction, float inverse_radius,
                                  const std::optional<Table>& table);

/// Returns what the photos show of the panorama's sphere in some directions of the world.
std::vector<BackgroundSample> sample_sphere(std::span<const Background> backgrounds, std::span<const Vec3> directions,
                                            float inverse_radius, const std::optional<Table>& table, float width_rad);

/// How far photos are from showing the same colours at the same points, once each has its own exposure.
struct Disagreement {
  /// For each point, the mean absolute error of the logarithms of its values; NaN if fewer than two photos show it.
  std::vector<float> by_point;

  /// The sum of those errors, as a share of what it would be if the points were unrelated: near 0 if the points are
  /// where they are thought to be, and about 1 if not.
  float mismatch = 1;
};

Disagreement measure_disagreement(std::span<const BackgroundSample> samples, int point_count, int photo_count);

}  // namespace vrecon::specular
