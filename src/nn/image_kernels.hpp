#pragma once

#include <vrecon/core/types.hpp>

/// Kernels for inference on square images of features. Each pixel is a row of `channels` floats.
namespace vrecon {

/// im2col: lays the 3 x 3 pixels around each output pixel side by side, with zeros beyond the border, so that a dense
/// layer on the result is a convolution. It is called for each output pixel and tap.
struct UnfoldPixels {
  static constexpr int kTaps = 9;

  const float* input = nullptr;
  int side = 0, channels = 0, stride = 1;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const int tap = int(i % kTaps), pixel = int(i / kTaps), columns = side / stride;
    const int x = pixel % columns * stride + tap % 3 - 1, y = pixel / columns * stride + tap / 3 - 1;
    const bool inside = x >= 0 && y >= 0 && x < side && y < side;
    for (int c = 0; c < channels; ++c) output[i * channels + c] = inside ? input[(y * side + x) * channels + c] : 0;
  }
};

/// Enlarges a coarse image by repeating its pixels `factor` times each way, and adds it to a fine one.
struct AddEnlarged {
  const float *coarse = nullptr, *fine = nullptr;
  int side = 0, factor = 1, channels = 0;  ///< The side is the fine image's.
  bool relu = false;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t x = i % side, y = i / side;
    const std::int64_t from = y / factor * (side / factor) + x / factor;
    for (int c = 0; c < channels; ++c) {
      const float sum = fine[i * channels + c] + coarse[from * channels + c];
      output[i * channels + c] = relu && sum < 0 ? 0 : sum;
    }
  }
};

/// Interpolates an image bilinearly for each row, at a position that runs from -1 to 1 across the image. There is an
/// image for each view, and the rows take them in turn.
struct SampleImages {
  const float *images = nullptr, *positions = nullptr;
  int views = 0, side = 0, channels = 0;
  float* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    constexpr float kBorderPx = 1.001f;  // Keeps the right and lower neighbours inside the image.
    const float x = clamp((positions[2 * row] + 1) * float(side) / 2 - 0.5f, 0, float(side) - kBorderPx);
    const float y = clamp((positions[2 * row + 1] + 1) * float(side) / 2 - 0.5f, 0, float(side) - kBorderPx);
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

/// Sets each output row to the mean of `views` consecutive input rows.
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
