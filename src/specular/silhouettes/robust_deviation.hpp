#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "core/statistics.hpp"

namespace vrecon::specular {

/// Estimates the standard deviation of the items' residuals from the median of their absolute values, which outliers
/// hardly move. It returns 0 if there are none.
template <class Items, class ResidualOf = std::identity>
float robust_deviation(const Items& items, ResidualOf residual_of = {}) {
  constexpr float kDeviationPerMedian = 1.48f;  // The ratio for a Gaussian.
  std::vector<float> sizes(items.size());
  std::ranges::transform(items, sizes.begin(), [](float residual) { return std::abs(residual); }, residual_of);
  return sizes.empty() ? 0 : kDeviationPerMedian * quantile(sizes, 0.5f);
}

}  // namespace vrecon::specular
