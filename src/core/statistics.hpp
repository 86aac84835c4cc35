#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {

/// Returns the value that `share` of the values lie below; 0.5 gives the median. There must be at least one value. The
/// values are reordered.
template <class T>
T quantile(std::vector<T>& values, float share) {
  const auto rank = std::min(std::ptrdiff_t(share * float(values.size())), std::ssize(values) - 1);
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

/// Returns the weight of a residual r in iteratively reweighted least squares, under the Cauchy loss
/// log(1 + r^2 / c^2). `scaled_residual` is r / c, and a residual of 0 has the weight 1.
VRECON_HOST_DEVICE inline float cauchy_weight(float scaled_residual) { return 1 / (1 + square(scaled_residual)); }

/// Returns that weight over c^2, for sums in which residuals stand beside a prior.
template <class T>
T cauchy_precision(T squared_scale, T squared_residual) {
  return 1 / (squared_scale + squared_residual);
}

/// Estimates the standard deviation of the items' residuals from the median of their absolute values, which outliers
/// hardly move. It returns 0 if there are none.
template <class Items, class ResidualOf = std::identity>
float robust_deviation(const Items& items, ResidualOf residual_of = {}) {
  constexpr float kDeviationPerMedian = 1.48f;  // The ratio for a Gaussian.
  std::vector<float> sizes(items.size());
  std::ranges::transform(items, sizes.begin(), [](float residual) { return std::abs(residual); }, residual_of);
  return sizes.empty() ? 0 : kDeviationPerMedian * quantile(sizes, 0.5f);
}

}  // namespace vrecon
