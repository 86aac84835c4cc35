#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/disjoint_sets.hpp"
#include "synth/tailoring.hpp"

namespace vrecon {
namespace {

std::uint64_t edge_key(int from, int to) { return std::uint64_t(from) << 32U | std::uint64_t(to); }

/// Adds a vertex that lies a share `t` of the way from vertex `a` to vertex `b`.
int add_between(Figure& figure, int a, int b, float t) {
  Mesh& mesh = figure.mesh;
  const Vec3 position = (1 - t) * mesh.vertices[a] + t * mesh.vertices[b];
  mesh.vertices.push_back(position);
  if (!mesh.colors.empty())
    mesh.colors.push_back(to_rgb((1 - t) * to_vec(mesh.colors[a]) + t * to_vec(mesh.colors[b])));
  const Skin from = figure.skin[a], to = figure.skin[b];
  figure.skin.push_back({(1 - t) * from.weights + t * to.weights, (1 - t) * from.cloth + t * to.cloth});
  return static_cast<int>(mesh.vertices.size()) - 1;
}

/// Cuts a triangle at the midpoints of its edges (-1 where an edge stays whole), the longest edge first.
void split_face(const Mesh& mesh, const Vec3i& face, const Vec3i& midpoints, std::vector<Vec3i>& faces) {
  int edge = -1;
  float longest = -1;
  for (int i = 0; i < 3; ++i) {
    const float length = (mesh.vertices[face[i]] - mesh.vertices[face[(i + 1) % 3]]).squaredNorm();
    if (midpoints[i] >= 0 && length > longest) {
      longest = length;
      edge = i;
    }
  }
  if (edge < 0) {
    faces.push_back(face);
    return;
  }
  const int next = (edge + 1) % 3, last = (edge + 2) % 3;
  split_face(mesh, {face[edge], midpoints[edge], face[last]}, {-1, -1, midpoints[last]}, faces);
  split_face(mesh, {midpoints[edge], face[next], face[last]}, {-1, midpoints[next], -1}, faces);
}

}  // namespace

void weld(Figure& figure) {
  Figure welded{{}, {}, figure.joints_m};
  std::map<std::array<int, 3>, int> at_position;
  std::vector<int> renamed;
  for (std::size_t v = 0; v < figure.mesh.vertices.size(); ++v) {
    const Vec3i key = floor_int(figure.mesh.vertices[v] * 1e5f);
    const auto [entry, fresh] = at_position.emplace(std::array{key.x(), key.y(), key.z()}, welded.skin.size());
    renamed.push_back(entry->second);
    if (!fresh) continue;
    welded.mesh.vertices.push_back(figure.mesh.vertices[v]);
    if (!figure.mesh.colors.empty()) welded.mesh.colors.push_back(figure.mesh.colors[v]);
    welded.skin.push_back(figure.skin[v]);
  }
  for (const Vec3i& face : figure.mesh.faces) {
    const Vec3i f(renamed[face[0]], renamed[face[1]], renamed[face[2]]);
    if (f[0] != f[1] && f[1] != f[2] && f[2] != f[0]) welded.mesh.faces.push_back(f);
  }
  figure = std::move(welded);
}

void subdivide(Figure& figure, float longest_m) {
  Mesh& mesh = figure.mesh;
  for (int round = 0; round < 4; ++round) {
    const std::vector<Vec3> normals = vertex_normals(mesh);
    std::unordered_map<std::uint64_t, int> midpoints;
    const auto midpoint = [&](int a, int b) {
      const Vec3 edge = mesh.vertices[b] - mesh.vertices[a];
      if (edge.norm() <= longest_m) return -1;
      const auto [entry, fresh] = midpoints.emplace(edge_key(std::min(a, b), std::max(a, b)), 0);
      if (fresh) {
        entry->second = add_between(figure, a, b, 0.5f);
        // The middle of the cubic that leaves each end along its tangent plane; creases stay straight.
        const float smooth = clamp(2 * normals[a].dot(normals[b]), 0, 1);
        mesh.vertices.back() += smooth * (edge.dot(normals[b]) * normals[b] - edge.dot(normals[a]) * normals[a]) / 8;
      }
      return entry->second;
    };
    std::vector<Vec3i> faces;
    for (const Vec3i& f : mesh.faces)
      split_face(mesh, f, Vec3i{midpoint(f[0], f[1]), midpoint(f[1], f[2]), midpoint(f[2], f[0])}, faces);
    mesh.faces = std::move(faces);
    if (midpoints.empty()) break;
  }
}

void close_openings(Figure& figure) {
  Mesh& mesh = figure.mesh;
  const Adjacency adjacency(mesh);
  DisjointSets rims(mesh.vertices.size());
  std::vector<std::pair<int, int>> border;
  for (int a = 0; a < std::ssize(mesh.vertices); ++a) {
    for (const int b : adjacency.of(a)) {
      if (std::ranges::count(adjacency.of(b), a) > 0) continue;
      border.emplace_back(a, b);
      rims.join(a, b);
    }
  }
  std::map<int, std::vector<std::pair<int, int>>> openings;
  for (const auto& edge : border) openings[rims.find(edge.first)].push_back(edge);

  for (const auto& [first, edges] : openings) {
    const int center = add_between(figure, first, first, 0);
    Vec3 sum = Vec3::Zero();
    Skin skin;
    for (const auto& [a, b] : edges) {
      sum += mesh.vertices[a];
      skin.weights += figure.skin[a].weights / float(edges.size());
    }
    mesh.vertices[center] = sum / float(edges.size());
    figure.skin[center] = skin;

    // Rings rather than one fan, so that the part of a lid that is inside a limb can be told from the rest.
    const int rings = std::clamp(int((mesh.vertices[first] - mesh.vertices[center]).norm() / 0.025f), 1, 12);
    std::unordered_map<std::uint64_t, int> spokes;
    const auto spoke = [&](int v, int ring) {
      if (ring == 0 || ring == rings) return ring == 0 ? v : center;
      const auto [entry, fresh] = spokes.emplace(edge_key(v, ring), 0);
      if (fresh) entry->second = add_between(figure, v, center, float(ring) / float(rings));
      return entry->second;
    };
    for (const auto& [a, b] : edges) {
      for (int ring = 0; ring < rings; ++ring) {
        const std::array quad{spoke(b, ring), spoke(a, ring), spoke(a, ring + 1), spoke(b, ring + 1)};
        mesh.faces.emplace_back(quad[0], quad[1], quad[2]);
        if (ring + 1 < rings) mesh.faces.emplace_back(quad[0], quad[2], quad[3]);
      }
    }
  }
}

}  // namespace vrecon
