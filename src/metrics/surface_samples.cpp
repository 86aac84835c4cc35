#include "metrics/surface_samples.hpp"

#include <vrecon/core/error.hpp>

namespace vrecon {

SurfaceSamples sample_surface(const Mesh& mesh, int count, Random& random) {
  const double total_m2 = area_m2(mesh);
  if (!(total_m2 > 0 && std::isfinite(total_m2))) throw Error("the mesh has no triangles with an area");

  // The sampling is stratified: one sample falls in each equal share of the area, which gives less variance than
  // independent draws do.
  SurfaceSamples samples;
  std::size_t next_face = 0;
  double passed_m2 = 0;
  for (int i = 0; i < count; ++i) {
    const double wanted_m2 = total_m2 * (i + double{random.uniform()}) / count;
    while (passed_m2 <= wanted_m2 && next_face < mesh.faces.size())
      passed_m2 += mesh.area_vector(mesh.faces[next_face++]).norm();
    const Vec3i& face = mesh.faces[next_face - 1];

    // The square root makes the point uniform over the triangle, which widens away from its first vertex.
    const float from_first = std::sqrt(random.uniform());
    const float along = random.uniform();
    samples.points_m.emplace_back((1 - from_first) * mesh.vertices[face[0]] +
                                  from_first * ((1 - along) * mesh.vertices[face[1]] + along * mesh.vertices[face[2]]));
    samples.normals.push_back(mesh.area_vector(face).normalized());
  }
  return samples;
}

}  // namespace vrecon
