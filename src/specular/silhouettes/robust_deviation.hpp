#pragma once

#include <vector>

#include "core/statistics.hpp"

namespace vrecon::specular {

/// Estimates the standard deviation of residuals from the median of their absolute values, which outliers hardly move.
/// It returns 0 if there are none.
inline float robust_deviation(std::vector<float> absolute_residuals) {
  constexpr float kDeviationPerMedian = 1.48f;  // The ratio for a Gaussian.
  return absolute_residuals.empty() ? 0 : kDeviationPerMedian * quantile(absolute_residuals, 0.5f);
}

}  // namespace vrecon::specular
