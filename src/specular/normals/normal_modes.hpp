#pragma once

#include <cmath>
#include <numbers>

#include "specular/refinement/vertex_targets.hpp"

/// From a distribution over each vertex's normals to one normal for each vertex.
namespace vrecon::specular {

/// Holds one unit vector in each row.
using Directions = Eigen::Matrix<float, Eigen::Dynamic, 3>;

/// Returns the first `count` of HEALPix's 12 x 4^order directions in ring order, which cover a cap about +Z evenly.
Directions healpix_cap(int order, int count);

/// A mode whose log-density is at least this high gets the full weight of 1.
inline constexpr float kConfidentLogDensity = 10;

/// A peak of a vertex's distribution over normals.
struct Mode {
  Vec3 normal;
  float log_density = 0;
};
using Modes = std::array<Mode, 4>;

/// Returns the highest peaks that are at least 10 degrees apart, rotated into the world. `log_density` may be shorter
/// than `directions`, and then belongs to the first of them.
Modes find_modes(Eigen::ArrayXf log_density, const Directions& directions, const Eigen::Matrix3f& world_from_cone);

/// Chooses one mode for each vertex by iterated conditional modes. In each sweep, a vertex takes the mode that
/// minimises
///
///     -log_density(n)  +  kSmoothness * sum over neighbours u of weight_u * min(|n - n_u| / kCreaseDistance, 1)
///
/// where n_u and weight_u are the neighbour's choice in the sweep before. The smoothness term levels off, so that it
/// allows creases.
std::vector<VertexTarget> choose_modes(const Mesh& mesh, const std::vector<Modes>& modes);

/// Returns the log-density of the von Mises-Fisher distribution with concentration `kappa`, for a direction at this
/// cosine from its mean. It avoids the textbook's sinh(kappa), which overflows for a width of a few degrees.
inline double log_von_mises_fisher(double cosine, double kappa) {
  return std::log(kappa / (2 * std::numbers::pi)) - std::log(-std::expm1(-2 * kappa)) + kappa * (cosine - 1);
}

}  // namespace vrecon::specular
