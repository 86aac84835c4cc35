#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

namespace vrecon {

struct SurfaceSamples {
  std::vector<Vec3> points_m;
  std::vector<Vec3> normals;  ///< Of the faces that the points lie on.
};

/// Points spread uniformly by area. Throws if the mesh has no area.
SurfaceSamples sample_surface(const Mesh& mesh, int count, Random& random);

}  // namespace vrecon
