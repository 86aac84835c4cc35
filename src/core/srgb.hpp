#pragma once

#include <cmath>

namespace vrecon {

/// Converts linear light into an sRGB value from 0 to 1, by the curve of IEC 61966-2-1. It inverts linear_from_srgb().
inline float encode_srgb(float light) {
  return light <= 0.0031308f ? 12.92f * light : 1.055f * std::pow(light, 1 / 2.4f) - 0.055f;
}

}  // namespace vrecon
