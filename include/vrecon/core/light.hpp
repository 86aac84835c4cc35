#pragma once

#include <cmath>
#include <limits>
#include <vrecon/core/image.hpp>

namespace vrecon {

/// Red, green and blue in proportion to the light that arrived.
struct LinearImage {
  Image<Vec3> color;
  float white = std::numeric_limits<float>::infinity();  ///< A value this high is clipped: it is only a lower bound.
};

inline float linear_from_srgb(float x) { return x <= 0.04045f ? x / 12.92f : std::pow((x + 0.055f) / 1.055f, 2.4f); }

/// Returns the linear light, from 0 to 1, of each 8-bit sRGB level.
const std::array<float, 256>& linear_levels();

/// Clips at 1.
Rgb srgb_from_linear(const Vec3& light);

/// A Gaussian blur. Beyond the border the border's values go on.
template <class T>
Image<T> blurred(const Image<T>& image, float sigma_px);

/// Panoramas are equirectangular, in Blender's convention: +Z is up, the image's centre is +X, and -Y lies three
/// quarters of the way across. `u` and `v` run from 0 at the left and the top to 1.
Vec3 panorama_direction(float u, float v);
Vec3 look_up_panorama(const Image<Vec3>& panorama, const Vec3& direction);

}  // namespace vrecon
