#pragma once

#include <cmath>
#include <numbers>

namespace vrecon::specular {

/// The logarithm of the t-distribution in three dimensions, at this squared distance from its mean.
inline double log_t_density(double distance2, double nu, double sigma) {
  return std::lgamma((nu + 3) / 2) - std::lgamma(nu / 2) - 1.5 * std::log(nu * std::numbers::pi) - 3 * std::log(sigma) -
         (nu + 3) / 2 * std::log1p(distance2 / (nu * sigma * sigma));
}

/// The logarithm of the von Mises-Fisher distribution on the sphere, at this cosine from its mean.
/// Written without sinh, which overflows for the concentration of a few degrees.
inline double log_von_mises_fisher(double cosine, double kappa) {
  return std::log(kappa / (2 * std::numbers::pi)) - std::log(-std::expm1(-2 * kappa)) + kappa * (cosine - 1);
}

}  // namespace vrecon::specular
