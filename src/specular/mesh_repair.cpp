#include "specular/mesh_repair.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

#include "geometry/solid.hpp"
#include "specular/remeshing.hpp"

namespace vrecon::specular {
namespace {

/// The vertices of these faces, and `rings` of neighbours around them.
std::vector<int> vertices_around(const Mesh& mesh, const Adjacency& adjacency, const std::vector<int>& faces,
                                 int rings) {
  std::vector<int> vertices;
  std::vector<bool> taken(mesh.vertices.size());
  const auto take = [&](int v) {
    if (!taken[v]) vertices.push_back(v);
    taken[v] = true;
  };
  for (const int face : faces) std::ranges::for_each(mesh.faces[face], take);
  for (std::size_t begin = 0; rings-- > 0;) {
    for (const std::size_t end = vertices.size(); begin < end; ++begin)
      std::ranges::for_each(adjacency.of(vertices[begin]), take);
  }
  return vertices;
}

/// The self-intersections among the faces that have one of these vertices.
std::vector<int> tangles_near(const Mesh& mesh, const std::vector<int>& vertices) {
  std::vector<bool> near(mesh.vertices.size());
  for (const int v : vertices) near[v] = true;
  std::vector<std::uint8_t> keep(mesh.faces.size());
  std::vector<int> kept;
  for (int f = 0; f < std::ssize(mesh.faces); ++f) {
    keep[f] = std::ranges::any_of(mesh.faces[f], [&](int v) { return near[v]; }) ? 1 : 0;
    if (keep[f] != 0) kept.push_back(f);
  }
  std::vector<int> faces = find_self_intersections(select_faces(mesh, keep));
  for (int& face : faces) face = kept[face];
  return faces;
}

/// True if no self-intersection is left.
bool smooth_tangles(Mesh& mesh) {
  constexpr int kRounds = 12;
  const Adjacency adjacency(mesh);
  std::vector<int> faces = find_self_intersections(mesh);
  for (int round = 0; round < kRounds && !faces.empty(); ++round) {
    const std::vector<int> vertices = vertices_around(mesh, adjacency, faces, round / 4);
    for (int pass = 0; pass < 2; ++pass) {
      for (const int v : vertices) {
        Vec3 sum = Vec3::Zero();
        for (const int next : adjacency.of(v)) sum += mesh.vertices[next] - mesh.vertices[v];
        mesh.vertices[v] += 0.6f * sum / float(adjacency.of(v).size());
      }
    }
    faces = tangles_near(mesh, vertices_around(mesh, adjacency, faces, 3));
    if (faces.empty()) faces = find_self_intersections(mesh);
  }
  return faces.empty();
}

}  // namespace

Mesh subdivide(const Mesh& mesh) {
  const Adjacency adjacency(mesh);
  const std::vector<Vec3> normals = vertex_normals(mesh);
  Mesh finer{mesh.vertices};
  std::vector<int> middles(adjacency.neighbours.size(), -1);
  const auto middle = [&](int from, int to) {
    const int a = std::min(from, to), b = std::max(from, to);
    int& number = middles[&*std::ranges::find(adjacency.of(a), b) - adjacency.neighbours.data()];
    if (number < 0) {
      number = int(finer.vertices.size());
      const Vec3 edge = mesh.vertices[b] - mesh.vertices[a];
      finer.vertices.emplace_back(mesh.vertices[a] + edge / 2 +
                                  (normals[b] * normals[b].dot(edge) - normals[a] * normals[a].dot(edge)) / 8);
    }
    return number;
  };
  for (const Vec3i& f : mesh.faces) {
    const Vec3i m{middle(f[0], f[1]), middle(f[1], f[2]), middle(f[2], f[0])};
    finer.faces.insert(finer.faces.end(), {{f[0], m[0], m[2]}, {f[1], m[1], m[0]}, {f[2], m[2], m[1]}, m});
  }
  return finer;
}

void untangle(Mesh& mesh, float edge) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    if (Mesh smoothed = mesh; smooth_tangles(smoothed)) {
      mesh = std::move(smoothed);
      return;
    }
    mesh = large_parts(resample_solid(mesh, 0.7f * edge), 1e-3f);
    if (mesh.faces.empty()) break;
    if (attempt < 2) mesh = remesh(mesh, edge, 2);
  }
  throw Error("the surface has collapsed or cannot be untangled; expected a solid object, and masks that follow it");
}

}  // namespace vrecon::specular
