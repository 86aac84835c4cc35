#pragma once

#include "specular/environment/backgrounds.hpp"
#include "specular/environment/lookup.hpp"

/// Stitches maps of the surroundings from the photos' backgrounds. A node takes the weighted mean of the tones that the
/// photos show there, and its error from how far they disagree.
namespace vrecon::specular {

/// The photos to stitch, and what turns their values into light.
struct Stitcher {
  std::span<const Background> backgrounds;
  std::span<const Vec3> exposures;  ///< Each background's value for a light of 1.
  const ToneCurve& tone_curve;
  const Environment& environment;  ///< It needs no maps yet.

  /// Returns the panorama in its own axes. Directions that no photo shows have the error kUnknownVariance.
  ToneMap stitch_panorama(int side) const;

  /// Returns the picture of a table. What no photo shows, such as the object's footprint, is interpolated.
  ToneMap stitch_table(const Table& table, float object_radius) const;
};

/// The size of the panorama's sphere, as the overlaps of the photos' backgrounds give it.
struct SphereEstimate {
  float inverse_radius = 0;
  float mismatch = 1;  ///< The Disagreement::mismatch that is left.
};

/// Finds the Placement::inverse_radius, up to a bound, at which the backgrounds agree best.
SphereEstimate estimate_sphere(std::span<const Background> backgrounds, const std::optional<Table>& table,
                               float max_inverse_radius);

/// Returns directions that cover the sphere evenly, about 2 degrees apart.
std::vector<Vec3> sphere_directions();

/// Returns a map in which the unknown directions are interpolated from the known ones.
ToneMap fill_unknown(const ToneMap& map);

}  // namespace vrecon::specular
