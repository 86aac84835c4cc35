#pragma once

#include <vrecon/geometry/cleanup.hpp>

#include "core/atomics.hpp"

/// The kernels behind geometry/cleanup.hpp.
namespace vrecon {

/// What the kernels that find and measure the connected parts of a mesh share. A part is known by its lowest vertex.
struct MeshParts {
  /// The sums over one part. They are in fixed point, so that the order in which threads add to them does not matter.
  struct Size {
    std::int64_t volume = 0;
    std::int64_t area = 0;
    std::int64_t measured_area = 0;  ///< Weighted by confidence.
  };

  /// The fixed-point units are square and cubic tenths of a millimetre.
  static constexpr float kUnitsPerM2 = 1e8f, kUnitsPerM3 = 1e12f;

  const Vec3i* faces = nullptr;
  AtomicDisjointSets sets;  ///< Of vertices.
  Size* sizes = nullptr;    ///< One for each vertex; only those of the parts are used.
};

struct JoinFaces : MeshParts {
  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    // On a closed mesh, each edge runs from the lower vertex to the higher in one of its two faces, which is enough.
    for (int i = 0; i < 3; ++i) {
      const int from = faces[f][i], to = faces[f][(i + 1) % 3];
      if (from < to && atomic_load(sets.parents[from]) != atomic_load(sets.parents[to])) sets.join(from, to);
    }
  }
};

/// Adds a batch of faces to the sizes of their parts. Consecutive faces mostly lie on one part, so a batch needs few
/// atomic additions.
struct MeasureParts : MeshParts {
  static constexpr int kBatchFaces = 64;

  std::int64_t face_count = 0;
  const Vec3* vertices_m = nullptr;
  const float* confidence = nullptr;  ///< May be null.
  int* face_parts = nullptr;          ///< Receives each face's part.

  VRECON_HOST_DEVICE void operator()(std::int64_t batch) const {
    int part = -1;
    Vec3 sum = Vec3::Zero();  // Volume, area and measured area.
    const auto flush = [&] {
      if (part < 0) return;
      atomic_add(sizes[part].volume, std::int64_t(sum[0] * kUnitsPerM3));
      atomic_add(sizes[part].area, std::int64_t(sum[1] * kUnitsPerM2));
      atomic_add(sizes[part].measured_area, std::int64_t(sum[2] * kUnitsPerM2));
      sum.setZero();
    };
    for (std::int64_t f = batch * kBatchFaces; f < (batch + 1) * kBatchFaces && f < face_count; ++f) {
      const Vec3i& face = faces[f];
      face_parts[f] = sets.find(face[0]);
      if (face_parts[f] != part) flush();
      part = face_parts[f];

      // A face adds the signed volume of the tetrahedron that it forms with its part's lowest vertex.
      const Vec3& first = vertices_m[face[0]];
      const Vec3 area_vector = 0.5f * (vertices_m[face[1]] - first).cross(vertices_m[face[2]] - first);
      const float area = area_vector.norm();
      sum += Vec3(area_vector.dot(first - vertices_m[part]) / 3, area,
                  area * (confidence != nullptr ? confidence[face[0]] : 1));
    }
    flush();
  }
};

/// Replaces one face's part by 1 if that part is kept, and otherwise by 0.
struct KeepParts {
  CleanupOptions options;
  const MeshParts::Size* sizes = nullptr;
  int* face_parts = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    const MeshParts::Size& size = sizes[face_parts[f]];
    const auto measured = float(size.measured_area);
    const bool is_large = float(size.volume) > options.least_volume_m3 * MeshParts::kUnitsPerM3;
    const bool is_measured = measured >= options.least_measured_m2 * MeshParts::kUnitsPerM2 &&
                             measured >= options.least_measured_share * float(size.area);
    face_parts[f] = int(is_large && is_measured);
  }
};

/// Moves one vertex `step` of the way to the mean of its neighbours. The input must have a vertex to spare at its end,
/// since each vertex is read as four floats, which is one vector instruction.
struct LaplacianStep {
  const Vec3* input = nullptr;
  AdjacencyView adjacency;
  float step = 0;
  Vec3* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    using Vec4 = Eigen::Vector4f;
    if (adjacency.starts[v + 1] == adjacency.starts[v]) return;  // A vertex of no face stays where it is.
    const Vec4 own = Eigen::Map<const Vec4>(input[v].data());
    Vec4 sum = Vec4::Zero();
    for (int n = adjacency.starts[v]; n < adjacency.starts[v + 1]; ++n) {
      sum += Eigen::Map<const Vec4>(input[adjacency.neighbours[n]].data()) - own;
    }
    const Vec4 moved = own + sum * (step / float(adjacency.starts[v + 1] - adjacency.starts[v]));
    output[v] = moved.head<3>();
  }
};

}  // namespace vrecon
