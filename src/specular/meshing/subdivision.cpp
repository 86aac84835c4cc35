#include "specular/meshing/local_geometry.hpp"
#include "specular/meshing/meshing.hpp"

namespace vrecon::specular {

Mesh subdivide(const Mesh& mesh) {
  constexpr int kNotMade = -1;
  const Adjacency adjacency(mesh);
  const std::vector<Vec3> normals = vertex_normals(mesh);
  Mesh finer{.vertices = mesh.vertices};

  // An edge's new vertex is made when it is first needed, and is stored under the half-edge from its lower index.
  std::vector<int> midpoints(adjacency.neighbours.size(), kNotMade);
  const auto midpoint = [&](int from, int to) {
    const int a = std::min(from, to);
    const int b = std::max(from, to);
    int& index = midpoints[half_edge_index(adjacency, a, b)];
    if (index == kNotMade) {
      index = int(finer.vertices.size());
      const Vec3 edge = mesh.vertices[b] - mesh.vertices[a];
      const Vec3 bulge = (normals[b] * normals[b].dot(edge) - normals[a] * normals[a].dot(edge)) / 8;
      finer.vertices.emplace_back(mesh.vertices[a] + edge / 2 + bulge);
    }
    return index;
  };
  for (const Vec3i& face : mesh.faces) {
    const int mid01 = midpoint(face[0], face[1]);
    const int mid12 = midpoint(face[1], face[2]);
    const int mid20 = midpoint(face[2], face[0]);
    finer.faces.emplace_back(face[0], mid01, mid20);
    finer.faces.emplace_back(face[1], mid12, mid01);
    finer.faces.emplace_back(face[2], mid20, mid12);
    finer.faces.emplace_back(mid01, mid12, mid20);
  }
  return finer;
}

}  // namespace vrecon::specular
