#pragma once

#include <vrecon/specular/environment.hpp>

#include "specular/environment/tone_map.hpp"
#include "specular/rendering/light_path.hpp"

namespace vrecon::specular {

/// Where a path ends, as a direction in one of the two maps.
struct EnvironmentHit {
  const EnvironmentMap* map;
  Vec3 direction;
  Eigen::Matrix3f jacobian;  ///< The direction's derivative with respect to the path's parameters.
  bool on_table;
};

/// Follows a path that has left the object.
inline EnvironmentHit find_hit(const Environment& environment, LightPath path) {
  const std::optional<Table>& table = environment.table;
  const std::optional<float> distance = table ? table->distance_along(path.origin, path.direction) : std::nullopt;
  if (!distance) {
    const Placement& placement = environment.placement;
    const Eigen::Matrix3f& rotation = placement.panorama_from_world;
    return {.map = &environment.panorama,
            .direction = rotation * placement.hit_direction(path.origin, path.direction),
            .jacobian = rotation * (path.direction_jacobian + placement.inverse_radius * path.origin_jacobian),
            .on_table = false};
  }
  path.advance(*distance, table->up());
  const Eigen::Matrix3f to_picture = table->axes.transpose() / (path.origin - table->eye).norm();
  const Vec3 direction = to_picture * (path.origin - table->eye);
  const Eigen::Matrix3f jacobian = to_picture * path.origin_jacobian;
  return {.map = &environment.table_top,
          .direction = direction,
          .jacobian = jacobian - direction * (direction.transpose() * jacobian),
          .on_table = true};
}

/// Tabulates EnvironmentMap::mean_and_variance() for ScoreNormals, on an octahedral map of the world's directions from
/// the table's eye. From its low byte up, a texel holds 255 times the red, green and blue tone, and 255 times the
/// standard deviation.
Image<std::uint32_t> pack_environment(const Environment& environment, float blur_rad);

}  // namespace vrecon::specular
