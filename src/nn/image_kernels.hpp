#pragma once

#include <vrecon/core/types.hpp>

/// The steps of inference on square images of features, whose pixels are rows of `channels`.
namespace vrecon {

/// Lays the 3 x 3 pixels around each output pixel side by side, so that a dense layer is a convolution.
struct UnfoldPixels {
  const float* input = nullptr;
  int side = 0, channels = 0, stride = 1;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const int tap = int(i % 9), pixel = int(i / 9), columns = side / stride;
    const int x = pixel % columns * stride + tap % 3 - 1, y = pixel / columns * stride + tap / 3 - 1;
    const bool inside = x >= 0 && y >= 0 && x < side && y < side;
    for (int c = 0; c < channels; ++c) output[i * channels + c] = inside ? input[(y * side + x) * channels + c] : 0;
  }
};

struct AddEnlarged {
  const float *coarse = nullptr, *fine = nullptr;
  int side = 0, factor = 1, channels = 0;  ///< The side is the fine image's.
  bool relu = false;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t from = i / side / factor * (side / factor) + i % side / factor;
    for (int c = 0; c < channels; ++c) {
      const float sum = fine[i * channels + c] + coarse[from * channels + c];
      output[i * channels + c] = relu && sum < 0 ? 0 : sum;
    }
  }
};

/// Bilinear interpolation, at places from -1 to 1 across the image. Rows take the views' images in turn.
struct SampleImages {
  const float *images = nullptr, *places = nullptr;
  int views = 0, side = 0, channels = 0;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const float x = clamp((places[2 * row] + 1) * float(side) / 2 - 0.5f, 0, float(side) - 1.001f);
    const float y = clamp((places[2 * row + 1] + 1) * float(side) / 2 - 0.5f, 0, float(side) - 1.001f);
    const float right = x - float(int(x)), down = y - float(int(y));
    const float* top = images + ((row % views * side + int(y)) * side + int(x)) * channels;
    const float* bottom = top + std::ptrdiff_t{side} * channels;
    VRECON_VECTORIZE
    for (int c = 0; c < channels; ++c) {
      output[row * channels + c] = (1 - down) * (top[c] + right * (top[channels + c] - top[c])) +
                                   down * (bottom[c] + right * (bottom[channels + c] - bottom[c]));
    }
  }
};

struct AverageViews {
  const float* input = nullptr;
  int views = 0, channels = 0;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const float share = 1 / float(views);
    for (int v = 0; v < views; ++v) {
      VRECON_VECTORIZE
      for (int c = 0; c < channels; ++c)
        output[row * channels + c] =
            (v == 0 ? 0 : output[row * channels + c]) + share * input[(row * views + v) * channels + c];
    }
  }
};

}  // namespace vrecon
