#include <algorithm>
#include <numeric>
#include <vrecon/geometry/mesh.hpp>

#include "geometry/half_edges.hpp"

namespace vrecon {

Box bounds(const Mesh& mesh) {
  Box box;
  for (const Vec3& vertex : mesh.vertices) box.extend(vertex);
  return box;
}

double area_m2(const Mesh& mesh) {
  double sum = 0;
  for (const Vec3i& face : mesh.faces) sum += mesh.area_vector(face).norm();
  return sum;
}

double volume_m3(const Mesh& mesh) {
  double sum = 0;
  for (const Vec3i& face : mesh.faces) sum += mesh.area_vector(face).dot(mesh.vertices[face[0]] - mesh.vertices[0]);
  return sum / 3;
}

std::vector<Vec3> vertex_normals(const Mesh& mesh) {
  std::vector<Vec3> normals(mesh.vertices.size(), Vec3::Zero());
  for (const Vec3i& face : mesh.faces) {
    const Vec3 area = mesh.area_vector(face);
    for (const int v : face) normals[v] += area;
  }
  for (Vec3& normal : normals) normal.normalize();
  return normals;
}

std::int64_t count_open_edges(const Mesh& mesh) {
  // Each half-edge is listed by a key made of its two vertices, and by its direction. Sorting brings twins together.
  std::vector<std::pair<std::uint64_t, bool>> edges;
  edges.reserve(3 * mesh.faces.size());
  for (const Vec3i& face : mesh.faces) {
    for (int i = 0; i < 3; ++i) {
      const std::uint64_t a = face[i], b = face[(i + 1) % 3];
      edges.emplace_back(std::min(a, b) << 32U | std::max(a, b), a < b);
    }
  }
  std::ranges::sort(edges);
  std::int64_t open = 0;
  for (std::size_t begin = 0, end = 0; begin < edges.size(); begin = end) {
    while (end < edges.size() && edges[end].first == edges[begin].first) ++end;
    if (end - begin != 2 || edges[begin].second == edges[begin + 1].second) ++open;
  }
  return open;
}

DisjointSets connected_parts(const Mesh& mesh) {
  DisjointSets parts(mesh.vertices.size());
  for (const Vec3i& face : mesh.faces) {
    parts.join(face[0], face[1]);
    parts.join(face[0], face[2]);
  }
  return parts;
}

void append(Mesh& mesh, const Mesh& part) {
  const Vec3i offset = Vec3i::Constant(static_cast<int>(mesh.vertices.size()));
  for (const Vec3i& face : part.faces) mesh.faces.emplace_back(face + offset);
  mesh.vertices.insert(mesh.vertices.end(), part.vertices.begin(), part.vertices.end());
  mesh.colors.insert(mesh.colors.end(), part.colors.begin(), part.colors.end());
  mesh.confidence.insert(mesh.confidence.end(), part.confidence.begin(), part.confidence.end());
}

Mesh select_faces(const Mesh& mesh, std::span<const std::uint8_t> keep) {
  Mesh result;
  result.vertices.reserve(mesh.vertices.size());
  result.faces.reserve(mesh.faces.size());
  std::vector<int> new_index(mesh.vertices.size(), -1);
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    if (keep[f] == 0) continue;
    Vec3i face = mesh.faces[f];
    for (int& v : face) {
      if (new_index[v] < 0) {
        new_index[v] = static_cast<int>(result.vertices.size());
        result.vertices.push_back(mesh.vertices[v]);
        if (!mesh.colors.empty()) result.colors.push_back(mesh.colors[v]);
        if (!mesh.confidence.empty()) result.confidence.push_back(mesh.confidence[v]);
      }
      v = new_index[v];
    }
    result.faces.push_back(face);
  }
  return result;
}

Adjacency::Adjacency(const Mesh& mesh) : starts(mesh.vertices.size() + 1, 0), neighbours(3 * mesh.faces.size()) {
  // A counting sort first finds where each list ends, and then fills the lists backward.
  for (const Vec3i& face : mesh.faces) {
    for (const int v : face) ++starts[v];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const Vec3i& face : mesh.faces) {
    for (int i = 0; i < 3; ++i) neighbours[--starts[face[i]]] = face[(i + 1) % 3];
  }
}

}  // namespace vrecon
