#pragma once

#include "specular/environment.hpp"
#include "specular/light_path.hpp"
#include "specular/table.hpp"

namespace vrecon::specular {

/// Says where the panorama stands in the world. It is modelled as a sphere about the origin.
struct Placement {
  /// A rotation, combined with a reflection if the panorama is a mirror image of the surroundings.
  Eigen::Matrix3f panorama_from_world = Eigen::Matrix3f::Identity();

  /// One over the sphere's radius in scene units, so that 0 means infinitely far away.
  float inverse_radius = 0;

  /// Follows a unit ray from `point` to the sphere, and returns the direction of the hit as seen from the origin. The
  /// result is still in the world's axes.
  Vec3 hit_direction(const Vec3& point, const Vec3& ray) const {
    const Vec3 across_ray = inverse_radius * (point - point.dot(ray) * ray);
    return across_ray + std::sqrt(std::max(1 - across_ray.squaredNorm(), 0.0f)) * ray;
  }
};

/// All that the object reflects: the table that it stands on, if any, and beyond that the panorama.
struct Surroundings {
  /// Where a path ends, as a direction in one of the two maps.
  struct Landing {
    const Environment* map;
    Vec3 direction;
    Eigen::Matrix3f jacobian;  ///< The direction's derivative with respect to the path's parameters.
    bool on_table;
  };

  Environment panorama;
  Placement placement;
  std::optional<Table> table;
  Environment table_top;  ///< It is empty if there is no table.

  float unit = 1;                              ///< The panorama's value that counts as a light of 1.
  Vec3 max_light = Vec3::Constant(kMaxLight);  ///< The maps are clipped to this, and so the photos must be.

  /// If no panorama was given, these hold what the photos' backgrounds show of it, and are otherwise empty.
  ToneMap stitched, coarse_stitched;

  bool is_estimated() const { return !stitched.empty(); }

  /// Follows a path that has left the object.
  Landing land(LightPath path) const {
    const std::optional<float> distance = table ? table->distance_along(path.origin, path.direction) : std::nullopt;
    if (!distance) {
      const Eigen::Matrix3f& rotation = placement.panorama_from_world;
      return {.map = &panorama,
              .direction = rotation * placement.hit_direction(path.origin, path.direction),
              .jacobian = rotation * (path.direction_jacobian + placement.inverse_radius * path.origin_jacobian),
              .on_table = false};
    }
    path.advance(*distance, table->up());
    const Eigen::Matrix3f to_picture = table->axes.transpose() / (path.origin - table->eye).norm();
    const Vec3 direction = to_picture * (path.origin - table->eye);
    const Eigen::Matrix3f jacobian = to_picture * path.origin_jacobian;
    return {.map = &table_top,
            .direction = direction,
            .jacobian = jacobian - direction * (direction.transpose() * jacobian),
            .on_table = true};
  }

  /// Tabulates Environment::mean_and_variance() for ScoreNormals, on an octahedral map of the world's directions from
  /// the table's eye. From its low byte up, a texel holds 255 times the red, green and blue tone, and 255 times the
  /// standard deviation.
  Image<std::uint32_t> pack(float blur_rad) const;

  /// Returns the panorama as an equirectangular image in linear light.
  Image<Vec3> draw_panorama() const;
};

}  // namespace vrecon::specular
