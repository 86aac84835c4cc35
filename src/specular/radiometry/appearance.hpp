#pragma once

#include "specular/environment/light_samples.hpp"

namespace vrecon::specular {

/// What the colours on an object depend on. Each figure is the share of their variation, after each photo's exposure is
/// removed, that the other photos predict from one property of a pixel alone. It needs no panorama, and only a rough
/// mesh.
struct Appearance {
  float by_position = 0;   ///< The place on the object, as for paint.
  float by_normal = 0;     ///< The surface's normal, as for the shading of a matte object.
  float by_direction = 0;  ///< The reflected ray's direction in the world, as for a mirror in a room that stays still.
  float by_bearing = 0;    ///< That direction relative to the camera, as for a mirror on a turntable.

  /// The share that the place predicts of what the direction leaves. It is high for a mirror whose colour varies.
  float by_albedo = 0;
};

/// `reflections` has the samples of each of the views.
Appearance measure_appearance(const Views& views, std::span<const SampleGroup> reflections);

}  // namespace vrecon::specular
