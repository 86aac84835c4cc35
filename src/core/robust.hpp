#pragma once

#include <vrecon/core/types.hpp>

/// The weights of a residual r in iteratively reweighted least squares, under the Cauchy loss log(1 + r^2 / c^2).
namespace vrecon {

/// `scaled_residual` is r / c. A residual of 0 has the weight 1.
VRECON_HOST_DEVICE inline float cauchy_weight(float scaled_residual) { return 1 / (1 + square(scaled_residual)); }

/// Returns that weight over c^2, for sums in which residuals stand beside a prior.
template <class T>
T cauchy_precision(T squared_scale, T squared_residual) {
  return 1 / (squared_scale + squared_residual);
}

}  // namespace vrecon
