#pragma once

#include <cmath>
#include <vrecon/core/types.hpp>

namespace vrecon::specular {

/// Light is cut off here: a round blur would spread the sun much further than a pixel's narrow footprint does.
inline constexpr float kBrightest = 8;

/// Colours are compared as tones, from 0 to 1. Shadows are stretched as in a JPEG, and lamps level off, so that a
/// glint weighs little more than a wall. Light is in the units of the Environment, where 1 is fairly bright.
inline Vec3 tone_of(const Vec3& light) { return (light.array() / (light.array() + 1)).sqrt(); }

inline Vec3 light_of(const Vec3& tone) { return tone.array().square() / (1 - tone.array().square()).max(1e-6f); }

/// How a tone changes with the logarithm of its light.
inline Vec3 tone_slope(const Vec3& tone) { return 0.5f * tone.array() * (1 - tone.array().square()); }

}  // namespace vrecon::specular
