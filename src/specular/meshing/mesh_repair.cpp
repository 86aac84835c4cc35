
#include <algorithm>
#include <vrecon/core/error.hpp>

#include "geometry/solid.hpp"
#include "specular/meshing/meshing.hpp"

namespace vrecon::specular {
namespace {

/// Returns the vertices of these faces, followed by `rings` rings of their neighbours, in breadth-first order.
std::vector<int> vertices_around(const Mesh& mesh, const Adjacency& adjacency, const std::vector<int>& faces,
                                 int rings) {
  std::vector<int> vertices;
  std::vector<bool> visited(mesh.vertices.size());
  const auto visit = [&](int v) {
    if (!visited[v]) vertices.push_back(v);
    visited[v] = true;
  };
  for (const int face : faces) {
    for (const int v : mesh.faces[face]) visit(v);
  }
  std::size_t ring_begin = 0;
  for (int ring = 0; ring < rings; ++ring) {
    const std::size_t ring_end = vertices.size();
    for (std::size_t i = ring_begin; i < ring_end; ++i) {
      for (const int neighbour : adjacency.of(vertices[i])) visit(neighbour);
    }
    ring_begin = ring_end;
  }
  return vertices;
}

/// Returns the self-intersecting faces among those that touch these vertices, which is quicker than testing them all.
std::vector<int> find_intersections_near(const Mesh& mesh, const std::vector<int>& vertices) {
  std::vector<bool> in_region(mesh.vertices.size());
  for (const int v : vertices) in_region[v] = true;
  std::vector<std::uint8_t> selected(mesh.faces.size());
  std::vector<int> original_index;
  for (int f = 0; f < std::ssize(mesh.faces); ++f) {
    if (std::ranges::none_of(mesh.faces[f], [&](int v) { return in_region[v]; })) continue;
    selected[f] = 1;
    original_index.push_back(f);
  }
  std::vector<int> faces = find_self_intersections(select_faces(mesh, selected));
  for (int& face : faces) face = original_index[face];
  return faces;
}

/// Applies Laplacian smoothing to some vertices, in place and in their order.
void smooth_vertices(Mesh& mesh, const Adjacency& adjacency, const std::vector<int>& vertices) {
  constexpr int kPasses = 2;
  constexpr float kStep = 0.6f;  // A vertex moves this share of the way to the mean of its neighbours.
  for (int pass = 0; pass < kPasses; ++pass) {
    for (const int v : vertices) {
      Vec3 sum = Vec3::Zero();
      for (const int neighbour : adjacency.of(v)) sum += mesh.vertices[neighbour] - mesh.vertices[v];
      mesh.vertices[v] += kStep * sum / float(adjacency.of(v).size());
    }
  }
}

/// Smooths the mesh around its self-intersections, and returns whether that removed them all.
bool smooth_out_intersections(Mesh& mesh) {
  constexpr int kMaxRounds = 12;
  constexpr int kRoundsPerRing = 4;  // The smoothed region grows by one ring after this many rounds.
  constexpr int kRecheckedRings = 3;
  const Adjacency adjacency(mesh);
  std::vector<int> faces = find_self_intersections(mesh);
  for (int round = 0; round < kMaxRounds && !faces.empty(); ++round) {
    smooth_vertices(mesh, adjacency, vertices_around(mesh, adjacency, faces, round / kRoundsPerRing));
    // The whole mesh is tested again only once the region that moved is clean.
    faces = find_intersections_near(mesh, vertices_around(mesh, adjacency, faces, kRecheckedRings));
    if (faces.empty()) faces = find_self_intersections(mesh);
  }
  return faces.empty();
}

}  // namespace

void untangle(Mesh& mesh, float edge_length) {
  constexpr int kMaxAttempts = 4;
  constexpr float kVoxelPerEdge = 0.7f;
  // Remeshing can itself make thin parts intersect, so only the first attempts even out the resampled triangles.
  constexpr int kAttemptsWithRemeshing = 2;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    Mesh smoothed = mesh;
    if (smooth_out_intersections(smoothed)) {
      mesh = std::move(smoothed);
      return;
    }
    mesh = large_parts(resample_solid(mesh, kVoxelPerEdge * edge_length), kMinPartVolumeShare);
    if (mesh.faces.empty()) break;
    if (attempt < kAttemptsWithRemeshing) mesh = remesh(mesh, edge_length, /*passes=*/2);
  }
  throw Error("the surface has collapsed or cannot be untangled; expected a solid object, and masks that follow it");
}

}  // namespace vrecon::specular
