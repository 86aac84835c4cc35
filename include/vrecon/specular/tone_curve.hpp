#pragma once

#include <vector>
#include <vrecon/specular/tone.hpp>

namespace vrecon::specular {

/// Turns the values of photos that were decoded as sRGB, but had another tone curve, into linear light. For a value v,
/// as a share of white, which the file stored as s,
///
///     log(light)  =  log(v)  +  c_0 * log(s / v)  +  a function of s that is linear between kKnots even steps
///
/// All coefficients are 0 for true sRGB, and c_0 is 1 for a file that holds linear light.
class ToneCurve {
 public:
  static constexpr int kKnots = 11;
  static constexpr int kTerms = 1 + kKnots;
  using Terms = Eigen::Vector<float, kTerms>;

  /// Returns what each coefficient is multiplied by, at a share of white above 0.
  static Terms terms_at(float share);

  /// Makes the curve that changes nothing.
  ToneCurve() = default;

  explicit ToneCurve(const Terms& coefficients);

  bool is_srgb() const { return lights_.empty(); }

  /// Returns the light behind a pixel of a photo with this LinearImage::white. A photo that has no white holds floats,
  /// which are linear already.
  Vec3 light_at(const Vec3& value, float white) const {
    if (is_srgb() || !std::isfinite(white)) return value;
    return white * (value / white).cwiseSqrt().unaryExpr([&](float root) {
      const float place = clamp(root * kSteps, 0, kSteps - 0.001f);
      const int step = int(place);
      return lights_[step] + (place - float(step)) * (lights_[step + 1] - lights_[step]);
    });
  }

 private:
  static constexpr int kSteps = 1024;

  std::vector<float> lights_;  ///< The light at even steps of the square root of the share of white.
};

}  // namespace vrecon::specular
