#pragma once

#include "specular/backdrop.hpp"

/// The photos' exposures and their tone curve, from their backgrounds. These minimise, for each channel,
///
///     sum over sightings of cauchy(log(curve(value)) - log(exposure of its photo) - log(light at its site))
///
/// by iteratively reweighted least squares. The light at a site is known if a panorama shows it, and is otherwise one
/// more unknown, which ties together the photos that overlap there.
namespace vrecon::specular {

/// The light at each site, where it is known.
using SiteLights = std::vector<std::optional<Vec3>>;

/// Returns the tone curve that best explains the sightings of known lights. It is sRGB's unless another is clearly
/// better.
ToneCurve fit_tone_curve(std::span<const Backdrop> backdrops, std::span<const Sighting> sightings,
                         const SiteLights& lights);

/// Returns the exposure of each backdrop, or nothing for one that shares too few sites with known lights or with other
/// photos. If no light is known, the exposures' geometric mean is 1.
std::vector<std::optional<Vec3>> fit_exposures(std::span<const Backdrop> backdrops, std::span<const Sighting> sightings,
                                               const SiteLights& lights, const ToneCurve& curve);

/// Returns whether a value is neither so dark that its logarithm is mostly noise, nor so bright that it may be clipped.
/// `white` is LinearImage::white.
inline bool is_well_exposed(float value, float white) {
  constexpr float kMinShareOfWhite = 0.001f;
  constexpr float kMaxShareOfWhite = 0.95f;
  return value > (std::isfinite(white) ? kMinShareOfWhite * white : 0) && value < kMaxShareOfWhite * white;
}

}  // namespace vrecon::specular
