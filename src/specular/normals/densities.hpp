#pragma once

#include <cmath>
#include <numbers>

namespace vrecon::specular {

/// Returns the log-density of the three-dimensional t-distribution with `nu` degrees of freedom and scale `sigma`, at a
/// squared distance from its mean. ScoreNormals computes only the last term, and is tested against this.
inline double log_t_density(double squared_distance, double nu, double sigma) {
  return std::lgamma((nu + 3) / 2) - std::lgamma(nu / 2) - 1.5 * std::log(nu * std::numbers::pi) - 3 * std::log(sigma) -
         (nu + 3) / 2 * std::log1p(squared_distance / (nu * sigma * sigma));
}

/// Returns the log-density of the von Mises-Fisher distribution with concentration `kappa`, for a direction at this
/// cosine from its mean. It avoids the textbook's sinh(kappa), which overflows for a width of a few degrees.
inline double log_von_mises_fisher(double cosine, double kappa) {
  return std::log(kappa / (2 * std::numbers::pi)) - std::log(-std::expm1(-2 * kappa)) + kappa * (cosine - 1);
}

}  // namespace vrecon::specular
