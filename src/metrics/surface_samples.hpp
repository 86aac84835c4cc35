#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

namespace vrecon {

struct SurfaceSamples {
  std::vector<Vec3> points_m;
  std::vector<Vec3> normals;  ///< The unit normal of the face that each point lies on.
};

/// Returns `count` random points that are spread evenly by area. Throws an Error if the mesh has no area.
SurfaceSamples sample_surface(const Mesh& mesh, int count, Random& random);

}  // namespace vrecon
