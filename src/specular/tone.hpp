#pragma once

#include <cmath>
#include <vrecon/core/types.hpp>

/// Colours are compared as "tones", which run from 0 to 1:
///
///     tone = sqrt(light / (light + 1))
///
/// Shadows are stretched as in a JPEG, and lamps level off, so that a glint weighs little more than a wall. Light is
/// linear, in the units of the Environment, where 1 is fairly bright.
namespace vrecon::specular {

/// Light is clipped to this before it is blurred. A round blur would otherwise spread the sun much further than a
/// pixel's narrow footprint does.
inline constexpr float kMaxLight = 8;

inline Vec3 tone_of(const Vec3& light) { return (light.array() / (light.array() + 1)).sqrt(); }

/// Inverts tone_of(). A tone of 1 gives a large but finite light.
inline Vec3 light_of(const Vec3& tone) { return tone.array().square() / (1 - tone.array().square()).max(1e-6f); }

/// Returns the derivative of each channel's tone with respect to the logarithm of its light.
inline Vec3 tone_derivative(const Vec3& tone) { return 0.5f * tone.array() * (1 - tone.array().square()); }

}  // namespace vrecon::specular
