// Changes to a figure's triangles that keep its colours and skinning weights in step with its vertices.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/disjoint_sets.hpp"
#include "synth/tailoring.hpp"

namespace vrecon {
namespace {

using Edge = std::pair<int, int>;

/// Packs two indices into one key for a hash map.
std::uint64_t pair_key(int first, int second) { return std::uint64_t(first) << 32U | std::uint64_t(second); }

/// Adds a vertex that lies a share `t` of the way from vertex `a` to vertex `b`, and returns its index.
int add_between(Figure& figure, int a, int b, float t) {
  Mesh& mesh = figure.mesh;
  const Vec3 position = (1 - t) * mesh.vertices[a] + t * mesh.vertices[b];
  mesh.vertices.push_back(position);
  if (!mesh.colors.empty())
    mesh.colors.push_back(to_rgb((1 - t) * to_vec(mesh.colors[a]) + t * to_vec(mesh.colors[b])));
  const Skin from = figure.skin[a], to = figure.skin[b];
  figure.skin.push_back(
      {.weights = (1 - t) * from.weights + t * to.weights, .cloth = (1 - t) * from.cloth + t * to.cloth});
  return static_cast<int>(mesh.vertices.size()) - 1;
}

/// Cuts a triangle at the midpoints of its edges, the longest edge first, and appends the pieces to `faces`.
/// `midpoints[i]` is the new vertex on the edge that starts at corner i, or -1 if that edge stays whole.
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

/// Returns the border edges of each opening of a mesh, keyed by one of the opening's vertices.
std::map<int, std::vector<Edge>> find_openings(const Mesh& mesh) {
  const Adjacency adjacency(mesh);
  DisjointSets rims(mesh.vertices.size());
  std::vector<Edge> border;
  for (int a = 0; a < std::ssize(mesh.vertices); ++a) {
    for (const int b : adjacency.of(a)) {
      const bool has_opposite = std::ranges::count(adjacency.of(b), a) > 0;
      if (has_opposite) continue;
      border.emplace_back(a, b);
      rims.join(a, b);
    }
  }
  std::map<int, std::vector<Edge>> openings;
  for (const Edge& edge : border) openings[rims.find(edge.first)].push_back(edge);
  return openings;
}

/// Adds a vertex at the mean of an opening's rim, with the colour of `rim_vertex`, and returns its index.
int add_center(Figure& figure, int rim_vertex, std::span<const Edge> rim) {
  const int center = add_between(figure, rim_vertex, rim_vertex, 0);
  Vec3 sum = Vec3::Zero();
  Skin skin;
  for (const auto& [a, b] : rim) {
    sum += figure.mesh.vertices[a];
    skin.weights += figure.skin[a].weights / float(rim.size());
  }
  figure.mesh.vertices[center] = sum / float(rim.size());
  figure.skin[center] = skin;
  return center;
}

/// Closes one opening. The lid is made of concentric rings rather than one fan, so that the part of it that lies inside
/// a limb can be told from the rest.
void add_lid(Figure& figure, int rim_vertex, std::span<const Edge> rim) {
  constexpr float kRingWidthM = 0.025f;
  constexpr int kMaxRings = 12;

  Mesh& mesh = figure.mesh;
  const int center = add_center(figure, rim_vertex, rim);
  const float radius_m = (mesh.vertices[rim_vertex] - mesh.vertices[center]).norm();
  const int rings = std::clamp(int(radius_m / kRingWidthM), 1, kMaxRings);

  // Returns the vertex at which the spoke from the rim's vertex `v` to the centre crosses a ring.
  std::unordered_map<std::uint64_t, int> crossings;
  const auto on_spoke = [&](int v, int ring) {
    if (ring == 0) return v;
    if (ring == rings) return center;
    const auto [entry, is_new] = crossings.emplace(pair_key(v, ring), 0);
    if (is_new) entry->second = add_between(figure, v, center, float(ring) / float(rings));
    return entry->second;
  };
  for (const auto& [a, b] : rim) {
    for (int ring = 0; ring < rings; ++ring) {
      const std::array quad{on_spoke(b, ring), on_spoke(a, ring), on_spoke(a, ring + 1), on_spoke(b, ring + 1)};
      mesh.faces.emplace_back(quad[0], quad[1], quad[2]);
      if (ring + 1 < rings) mesh.faces.emplace_back(quad[0], quad[2], quad[3]);
    }
  }
}

}  // namespace

void weld(Figure& figure) {
  constexpr float kCellsPerM = 1e5f;  // Vertices are joined if they fall into the same cell, 0.01 mm wide.
  Figure welded{.joints_m = figure.joints_m};
  std::map<std::array<int, 3>, int> at_position;
  std::vector<int> new_index;
  for (std::size_t v = 0; v < figure.mesh.vertices.size(); ++v) {
    const Vec3i key = floor_int(figure.mesh.vertices[v] * kCellsPerM);
    const auto [entry, is_new] = at_position.emplace(std::array{key.x(), key.y(), key.z()}, welded.skin.size());
    new_index.push_back(entry->second);
    if (!is_new) continue;
    welded.mesh.vertices.push_back(figure.mesh.vertices[v]);
    if (!figure.mesh.colors.empty()) welded.mesh.colors.push_back(figure.mesh.colors[v]);
    welded.skin.push_back(figure.skin[v]);
  }
  for (const Vec3i& face : figure.mesh.faces) {
    const Vec3i f(new_index[face[0]], new_index[face[1]], new_index[face[2]]);
    if (f[0] != f[1] && f[1] != f[2] && f[2] != f[0]) welded.mesh.faces.push_back(f);
  }
  figure = std::move(welded);
}

void subdivide(Figure& figure, float longest_m) {
  constexpr int kMaxRounds = 4;  // Each round halves the edges that are too long.
  Mesh& mesh = figure.mesh;
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::vector<Vec3> normals = vertex_normals(mesh);
    std::unordered_map<std::uint64_t, int> midpoints;
    const auto midpoint = [&](int a, int b) {
      const Vec3 edge = mesh.vertices[b] - mesh.vertices[a];
      if (edge.norm() <= longest_m) return -1;
      const auto [entry, is_new] = midpoints.emplace(pair_key(std::min(a, b), std::max(a, b)), 0);
      if (is_new) {
        entry->second = add_between(figure, a, b, 0.5f);
        // The new vertex moves to the middle of the cubic curve that leaves each end along its tangent plane. That
        // bulge fades out where the ends' normals differ much, so that creases stay sharp.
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
  for (const auto& [rim_vertex, rim] : find_openings(figure.mesh)) add_lid(figure, rim_vertex, rim);
}

}  // namespace vrecon
