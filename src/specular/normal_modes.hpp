#pragma once

#include "specular/vertex_targets.hpp"

/// From a density over each vertex's normals to one normal for each.
namespace vrecon::specular {

using Directions = Eigen::Matrix<float, Eigen::Dynamic, 3>;

/// The first of HEALPix's 12 x 4^order directions in ring order, which form a cap about +Z.
Directions healpix_cap(int order, int count);

/// A mode whose log-density is this high has full weight.
inline constexpr float kSureLogDensity = 10;

struct Mode {
  Vec3 normal;
  float log_density = 0;
};
using Modes = std::array<Mode, 4>;

/// The highest peaks, at least 10 degrees apart. The densities are those of the first directions.
Modes find_modes(Eigen::ArrayXf log_density, const Directions& directions, const Eigen::Matrix3f& world_from_cone);

/// Iterated conditional modes, on the log-density plus a smoothness term that levels off across creases.
std::vector<VertexTarget> choose_modes(const Mesh& mesh, const std::vector<Modes>& modes);

}  // namespace vrecon::specular
