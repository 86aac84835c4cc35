#include <vrecon/specular/tone_curve.hpp>

#include "core/srgb.hpp"

namespace vrecon::specular {

ToneCurve::Terms ToneCurve::terms_at(float share) {
  const float stored = encode_srgb(share);
  Terms terms;
  terms[0] = std::log(stored / share);
  for (int knot = 0; knot < kKnots; ++knot) {
    terms[1 + knot] = std::max(0.0f, 1 - std::abs(stored * (kKnots - 1) - float(knot)));
  }
  return terms;
}

ToneCurve::ToneCurve(const Terms& coefficients) : lights_(kSteps + 1, 0) {
  // The light never falls as the value rises, whatever the coefficients say.
  for (int step = 1; step <= kSteps; ++step) {
    const float share = square(float(step) / kSteps);
    lights_[step] = std::max(lights_[step - 1], share * std::exp(coefficients.dot(terms_at(share))));
  }
}

}  // namespace vrecon::specular
