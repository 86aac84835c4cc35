#pragma once

#include <cmath>
#include <vrecon/core/types.hpp>

/// Colours are compared as "tones", which run from 0 to 1:
///
///     tone = sqrt(light / (light + 1))
///
/// Shadows are stretched as in a JPEG, and lamps level off, so that a glint weighs little more than a wall. Light is
/// linear, in the units of the EnvironmentMap, where 1 is fairly bright.
namespace vrecon::specular {

/// Colours are held in four lanes wherever speed matters, so that one vector instruction handles all channels. The
/// fourth lane is 0 unless a comment gives it a meaning.
using Vec4 = Eigen::Vector4f;

inline Vec4 padded(const Vec3& color, float fourth = 0) { return {color.x(), color.y(), color.z(), fourth}; }

/// Returns the three channels of a colour, with a fourth lane of 0.
inline Vec4 channels_of(const Vec4& values) { return values.cwiseProduct(Vec4(1, 1, 1, 0)); }

/// Light is clipped to this before it is blurred. A round blur would otherwise spread the sun much further than a
/// pixel's narrow footprint does.
inline constexpr float kMaxLight = 8;

/// Values above this share of white count as clipped, since JPEG's ringing pulls clipped pixels a little below white.
inline constexpr float kClippedShare = 0.98f;

template <class Color>
Color::PlainObject tone_of(const Eigen::MatrixBase<Color>& light) {
  return (light.array() / (light.array() + 1)).sqrt();
}

/// Inverts tone_of(). A tone of 1 gives a large but finite light.
template <class Color>
Color::PlainObject light_of(const Eigen::MatrixBase<Color>& tone) {
  return tone.array().square() / (1 - tone.array().square()).max(1e-6f);
}

/// Returns the derivative of each channel's tone with respect to the logarithm of its light.
inline Vec4 tone_derivative(const Vec4& tone) { return 0.5f * tone.array() * (1 - tone.array().square()); }

}  // namespace vrecon::specular
