#pragma once

#include <optional>
#include <vector>
#include <vrecon/geometry/mesh.hpp>

#include "synth/noise_field.hpp"

namespace vrecon {

/// A matte, rectangular table for an object to stand on, with a grain and some sheets of coloured paper. +Z is up.
class MirrorTable {
 public:
  /// Puts the table under an object with these bounds. Its size, its colours and the object's place on it are random.
  MirrorTable(const Box& object_m, Random& random);

  /// Returns how far a ray travels before it meets the table's top, if it does.
  std::optional<float> distance_along(const Vec3& origin_m, const Vec3& direction) const;

  /// Returns the share of the light that a point of the top sends back, which includes the object's soft shadow.
  Vec3 albedo(const Vec3& point_m) const;

 private:
  struct Sheet {
    Eigen::AlignedBox2f area;  ///< In the units of to_table().
    Vec3 color;
  };

  /// Returns a point's place along the table's axes, from the object's foot and in multiples of the object's radius.
  Vec2 to_table(const Vec3& point_m) const;

  Vec3 foot_m_;
  float radius_m_;
  Eigen::Rotation2Df turn_;
  Eigen::AlignedBox2f top_;
  Vec3 color_;
  float grain_;  ///< The standard deviation of the logarithm of the grain's brightness.
  NoiseField noise_;
  std::vector<Sheet> sheets_;
};

}  // namespace vrecon
