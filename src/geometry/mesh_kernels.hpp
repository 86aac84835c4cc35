#pragma once

#include <vrecon/geometry/device_mesh.hpp>

#include "core/atomics.hpp"

/// The kernels behind geometry/device_mesh.hpp. Corner 3 f + i is corner i of face f.
namespace vrecon {

/// Finds the vertex that follows one of the grouped corners in its face.
struct FindNextVertices {
  const int *corner_vertices = nullptr, *corners = nullptr;
  int* neighbours = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const int corner = corners[i];
    const bool is_last_of_face = unsigned(corner) % 3 == 2;
    neighbours[i] = corner_vertices[corner + (is_last_of_face ? -2 : 1)];
  }
};

struct FindAreaVectors {
  const Vec3* vertices = nullptr;
  const Vec3i* faces = nullptr;
  Vec3* area_vectors = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    const Vec3& first = vertices[faces[f][0]];
    area_vectors[f] = 0.5f * (vertices[faces[f][1]] - first).cross(vertices[faces[f][2]] - first);
  }
};

struct FindNormals {
  AdjacencyView adjacency;
  const Vec3* area_vectors = nullptr;
  Vec3* normals = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    constexpr float kTiny = 1e-37f;  // A vertex without any area gets a normal of 0, and not NaN.
    Vec3 sum = Vec3::Zero();
    for (int n = adjacency.starts[v]; n < adjacency.starts[v + 1]; ++n) {
      sum += area_vectors[unsigned(adjacency.corners[n]) / 3];
    }
    normals[v] = sum * (1 / sqrtf(sum.squaredNorm() + kTiny));
  }
};

struct TransformVertices {
  Eigen::Matrix3f rotation;
  Vec3 translation;
  Vec3* vertices = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const { vertices[v] = Vec3(rotation * vertices[v]) + translation; }
};

/// The new indices of the elements that stay when an array is compacted.
struct Compaction {
  const int* offsets = nullptr;  ///< The prefix sum of a 1 for each element that stays, and a 0 for the others.

  VRECON_HOST_DEVICE bool keeps(std::int64_t i) const { return offsets[i + 1] > offsets[i]; }
  VRECON_HOST_DEVICE int new_index(std::int64_t i) const { return offsets[i]; }
};

struct MarkUsedVertices {
  const Vec3i* faces = nullptr;
  Compaction kept_faces;
  int* used = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    if (!kept_faces.keeps(f)) return;
    for (int i = 0; i < 3; ++i) atomic_store(used[faces[f][i]], 1);
  }
};

/// Copies one vertex and its attributes to their new index, if the vertex stays.
struct CompactVertices {
  Compaction kept_vertices;
  const Vec3* vertices = nullptr;
  const Rgb* colors = nullptr;        ///< Null if the mesh has none.
  const float* confidence = nullptr;  ///< Null if the mesh has none.
  Vec3* new_vertices = nullptr;
  Rgb* new_colors = nullptr;
  float* new_confidence = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    if (!kept_vertices.keeps(v)) return;
    const int to = kept_vertices.new_index(v);
    new_vertices[to] = vertices[v];
    if (colors != nullptr) new_colors[to] = colors[v];
    if (confidence != nullptr) new_confidence[to] = confidence[v];
  }
};

/// Copies one face to its new index and renumbers its vertices, if the face stays.
struct CompactFaces {
  Compaction kept_faces, kept_vertices;
  const Vec3i* faces = nullptr;
  Vec3i* new_faces = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    if (!kept_faces.keeps(f)) return;
    for (int i = 0; i < 3; ++i) new_faces[kept_faces.new_index(f)][i] = kept_vertices.new_index(faces[f][i]);
  }
};

}  // namespace vrecon
