#include <algorithm>
#include <vrecon/core/light.hpp>

#include "core/srgb.hpp"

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
  return to_rgb(light.unaryExpr([](float x) { return 255 * encode_srgb(x); }));
}

template <class T>
Image<T> blurred(const Image<T>& image, float sigma_px) {
  constexpr float kRadiusSigmas = 2.5f;  // The Gaussian is cut off here, which leaves out about 1% of it.
  const int radius_px = round_int(kRadiusSigmas * sigma_px);
  if (radius_px < 1) return image;
  // The weights of the centre and of one side. With the other side they sum to 1.
  Eigen::ArrayXf weights = Eigen::ArrayXf::LinSpaced(radius_px + 1, 0, float(radius_px) / sigma_px);
  weights = (-0.5f * weights.square()).exp();
  weights /= 2 * weights.sum() - 1;

  // Whole rows are added up as arrays of floats: first the rows above and below, and then shifted copies of that sum.
  constexpr int kChannels = std::is_same_v<T, Vec3> ? 3 : 1;
  const Eigen::Index row_size = kChannels * image.width, padding = kChannels * radius_px;
  const auto row = [&](int y) {
    return Eigen::ArrayXf::Map(reinterpret_cast<const float*>(&image(0, std::clamp(y, 0, image.height - 1))), row_size);
  };
  Image<T> output = image;
  Eigen::ArrayXf padded(row_size + 2 * padding);
  const auto shifted = [&](int dx) { return padded.segment(padding + kChannels * dx, row_size); };
  for (int y = 0; y < image.height; ++y) {
    shifted(0) = weights[0] * row(y);
    for (int k = 1; k <= radius_px; ++k) shifted(0) += weights[k] * (row(y - k) + row(y + k));
    padded.head(padding) = shifted(0).head(kChannels).replicate(radius_px, 1);
    padded.tail(padding) = shifted(0).tail(kChannels).replicate(radius_px, 1);
    auto sum = Eigen::ArrayXf::Map(reinterpret_cast<float*>(&output(0, y)), row_size);
    sum = weights[0] * shifted(0);
    for (int k = 1; k <= radius_px; ++k) sum += weights[k] * (shifted(-k) + shifted(k));
  }
  return output;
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
