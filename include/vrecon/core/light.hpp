#pragma once

#include <cmath>
#include <limits>
#include <vrecon/core/image.hpp>

namespace vrecon {

/// An image whose values are in proportion to the light that arrived, with no tone curve applied.
struct LinearImage {
  Image<Vec3> color;

  /// The level at which the sensor clips. A value this high is only a lower bound on the light.
  float white = std::numeric_limits<float>::infinity();
};

/// Converts an sRGB value from 0 to 1 into linear light, by the curve of IEC 61966-2-1.
inline float linear_from_srgb(float x) { return x <= 0.04045f ? x / 12.92f : std::pow((x + 0.055f) / 1.055f, 2.4f); }

/// Returns the linear light, from 0 to 1, of each 8-bit sRGB level.
const std::array<float, 256>& linear_levels();

/// Converts linear light into an 8-bit sRGB colour. Values above 1 are clipped.
Rgb srgb_from_linear(const Vec3& light);

/// Returns the image blurred by a Gaussian, with the border's pixels repeated outside it. `T` is float or Vec3.
template <class T>
Image<T> blurred(const Image<T>& image, float sigma_px);

/// Returns the unit direction that a place in a panorama shows, where `u` and `v` run from 0 at the left and the top to
/// 1. Panoramas are equirectangular, in Blender's convention: +Z is up, the image's centre is +X, and -Y lies three
/// quarters of the way across.
Vec3 panorama_direction(float u, float v);

/// Returns the light that a panorama shows in a direction, interpolated between its pixels.
Vec3 look_up_panorama(const Image<Vec3>& panorama, const Vec3& direction);

}  // namespace vrecon
