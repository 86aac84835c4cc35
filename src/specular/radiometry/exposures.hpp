#pragma once

#include <vrecon/specular/tone_curve.hpp>

#include "specular/environment/backgrounds.hpp"

/// The photos' exposures and their tone curve, from their backgrounds. These minimise, for each channel,
///
///     sum over samples of cauchy(log(curve(value)) - log(exposure of its photo) - log(light at its point))
///
/// by iteratively reweighted least squares. The light at a point is known if a panorama shows it, and is otherwise one
/// more unknown, which ties together the photos that overlap there.
namespace vrecon::specular {

using KnownLights = std::vector<std::optional<Vec3>>;

/// Returns the tone curve that best explains the samples of known lights. It is sRGB's unless another is clearly
/// better.
ToneCurve fit_tone_curve(std::span<const Background> backgrounds, std::span<const BackgroundSample> samples,
                         const KnownLights& lights);

/// Returns the exposure of each background, or nothing for one that shares too few points with known lights or with
/// other photos. If no light is known, the exposures' geometric mean is 1.
std::vector<std::optional<Vec3>> fit_exposures(std::span<const Background> backgrounds,
                                               std::span<const BackgroundSample> samples, const KnownLights& lights,
                                               const ToneCurve& curve);

/// Returns whether a value is neither so dark that its logarithm is mostly noise, nor so bright that it may be clipped.
/// `white` is LinearImage::white.
inline bool is_well_exposed(float value, float white) {
  constexpr float kMinShareOfWhite = 0.001f;
  constexpr float kMaxShareOfWhite = 0.95f;
  return value > (std::isfinite(white) ? kMinShareOfWhite * white : 0) && value < kMaxShareOfWhite * white;
}

}  // namespace vrecon::specular
