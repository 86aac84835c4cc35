#pragma once

#include <vrecon/core/image.hpp>

namespace vrecon::specular {

/// An interpolated value of an image, with its derivatives for a step of one pixel along x and y.
template <class T>
struct ValueAndGradient {
  T value, by_x, by_y;
};

/// Interpolates at (x, y) between the four pixels of which (left, top) is the first, and differentiates the result.
/// All four must lie inside the image.
template <class T>
inline ValueAndGradient<T> bilinear_gradient(const Image<T>& image, int left, int top, float x, float y) {
  const float across = x - float(left);
  const float down = y - float(top);
  const T upper_step = image(left + 1, top) - image(left, top);
  const T lower_step = image(left + 1, top + 1) - image(left, top + 1);
  const T upper = image(left, top) + across * upper_step;
  const T lower = image(left, top + 1) + across * lower_step;
  return {.value = upper + down * (lower - upper),
          .by_x = upper_step + down * (lower_step - upper_step),
          .by_y = lower - upper};
}

}  // namespace vrecon::specular
