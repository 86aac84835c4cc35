#include <vrecon/core/light.hpp>

namespace vrecon {

const std::array<float, 256>& linear_levels() {
  static const std::array<float, 256> table = [] {
    std::array<float, 256> levels{};
    for (int level = 0; level < 256; ++level) levels[level] = linear_from_srgb(float(level) / 255);
    return levels;
  }();
  return table;
}

Rgb srgb_from_linear(const Vec3& light) {
  // This is the sRGB transfer function (IEC 61966-2-1), scaled to 8-bit levels.
  const auto encode = [](float x) {
    return 255 * (x <= 0.0031308f ? 12.92f * x : 1.055f * std::pow(x, 1 / 2.4f) - 0.055f);
  };
  return to_rgb(light.unaryExpr(encode));
}

template <class T>
Image<T> blurred(const Image<T>& image, float sigma_px) {
  constexpr float kRadiusSigmas = 2.5f;  // The Gaussian is cut off here, which leaves out about 1% of it.
  const int radius_px = round_int(kRadiusSigmas * sigma_px);
  if (radius_px < 1) return image;
  // These are the weights of the centre and of one side. With the other side they sum to 1.
  Eigen::ArrayXf weights = Eigen::ArrayXf::LinSpaced(radius_px + 1, 0, float(radius_px) / sigma_px);
  weights = (-0.5f * weights.square()).exp();
  weights /= 2 * weights.sum() - 1;
  const auto blur_along = [&](const Image<T>& input, int dx, int dy) {
    Image<T> output = input;
    for (int y = 0; y < input.height; ++y) {
      for (int x = 0; x < input.width; ++x) {
        T sum = weights[0] * input(x, y);
        for (int k = 1; k <= radius_px; ++k) {
          sum += weights[k] * (input(std::max(x - k * dx, 0), std::max(y - k * dy, 0)) +
                               input(std::min(x + k * dx, input.width - 1), std::min(y + k * dy, input.height - 1)));
        }
        output(x, y) = sum;
      }
    }
    return output;
  };
  return blur_along(blur_along(image, 1, 0), 0, 1);
}
template Image<float> blurred(const Image<float>&, float);
template Image<Vec3> blurred(const Image<Vec3>&, float);

Vec3 panorama_direction(float u, float v) {
  const float azimuth = (0.5f - u) * 2 * kPi;
  const float horizontal = std::sin(v * kPi);
  return {horizontal * std::cos(azimuth), horizontal * std::sin(azimuth), std::cos(v * kPi)};
}

Vec3 look_up_panorama(const Image<Vec3>& panorama, const Vec3& direction) {
  const float x = (0.5f - std::atan2(direction.y(), direction.x()) / (2 * kPi)) * float(panorama.width) - 0.5f;
  const float y = std::atan2(direction.head<2>().norm(), direction.z()) / kPi * float(panorama.height) - 0.5f;
  const auto last = float(panorama.width - 1);
  if (x >= 0 && x <= last) return bilinear(panorama, x, y);
  // The direction falls between the last column and the first, where the panorama wraps around.
  const float past_seam = x < 0 ? x + 1 : x - last;
  return (1 - past_seam) * bilinear(panorama, last, y) + past_seam * bilinear(panorama, 0, y);
}

}  // namespace vrecon
