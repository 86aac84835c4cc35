#pragma once

#include "core/team.hpp"
#include "geometry/cleanup.hpp"

/// The steps of device_mesh.hpp and cleanup.hpp.
namespace vrecon {

struct GroupCorners {
  const int* corners = nullptr;  ///< The faces' vertices.
  int count = 0, vertices = 0;
  int *starts = nullptr, *grouped = nullptr;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    team_group(team, count, vertices, [&](int corner) { return corners[corner]; }, starts, grouped);
  }
};

struct FindNextVertices {
  const int *corners = nullptr, *grouped = nullptr;
  int* neighbours = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    neighbours[i] = corners[grouped[i] + (unsigned(grouped[i]) % 3 == 2 ? -2 : 1)];
  }
};

struct FindAreas {
  const Vec3* vertices = nullptr;
  const Vec3i* faces = nullptr;
  Vec3* areas = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    const Vec3& first = vertices[faces[f][0]];
    areas[f] = 0.5f * (vertices[faces[f][1]] - first).cross(vertices[faces[f][2]] - first);
  }
};

struct FindNormals {
  AdjacencyView fans;
  const Vec3* areas = nullptr;
  Vec3* normals = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    Vec3 sum = Vec3::Zero();
    for (int n = fans.starts[v]; n < fans.starts[v + 1]; ++n) sum += areas[unsigned(fans.corners[n]) / 3];
    normals[v] = sum * (1 / sqrtf(sum.squaredNorm() + 1e-37f));
  }
};

struct PlaceVertices {
  Eigen::Matrix3f turn;
  Vec3 shift;
  Vec3* vertices = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const { vertices[v] = Vec3(turn * vertices[v]) + shift; }
};

/// `places` are prefix sums: something is kept if the next place is higher.
struct MarkVertices {
  const Vec3i* faces = nullptr;
  const int* face_places = nullptr;
  int* used = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    for (int i = 0; i < 3 && face_places[f + 1] > face_places[f]; ++i) atomic_store(used[faces[f][i]], 1);
  }
};

struct MoveVertices {
  const int* places = nullptr;
  const Vec3* vertices = nullptr;
  const Rgb* colors = nullptr;        ///< Optional.
  const float* confidence = nullptr;  ///< Optional.
  Vec3* new_vertices = nullptr;
  Rgb* new_colors = nullptr;
  float* new_confidence = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    if (places[v + 1] == places[v]) return;
    new_vertices[places[v]] = vertices[v];
    if (colors != nullptr) new_colors[places[v]] = colors[v];
    if (confidence != nullptr) new_confidence[places[v]] = confidence[v];
  }
};

struct MoveFaces {
  const int *places = nullptr, *vertex_places = nullptr;
  const Vec3i* faces = nullptr;
  Vec3i* new_faces = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    for (int i = 0; i < 3 && places[f + 1] > places[f]; ++i) new_faces[places[f]][i] = vertex_places[faces[f][i]];
  }
};

/// The parts of a mesh that faces join.
struct Parts {
  /// In whole cubic and square tenths of a millimetre, so that the order of adding does not matter.
  struct Size {
    std::int64_t volume = 0, area = 0, measured = 0;
  };
  static constexpr float kPerM2 = 1e8f, kPerM3 = 1e12f;

  const Vec3i* faces = nullptr;
  AtomicDisjointSets sets;
  Size* sizes = nullptr;
};

struct JoinFaces : Parts {
  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    // On a closed mesh, each edge runs upward in one of its two faces.
    for (int i = 0; i < 3; ++i) {
      const int from = faces[f][i], to = faces[f][(i + 1) % 3];
      if (from < to && atomic_load(sets.parents[from]) != atomic_load(sets.parents[to])) sets.join(from, to);
    }
  }
};

/// Takes kFaces at a time, most of which lie on one part.
struct MeasureParts : Parts {
  static constexpr int kFaces = 64;

  std::int64_t face_count = 0;
  const Vec3* vertices_m = nullptr;
  const float* confidence = nullptr;
  int* face_parts = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    int part = -1;
    Vec3 sum = Vec3::Zero();
    const auto hand_in = [&] {
      if (part < 0) return;
      atomic_add(sizes[part].volume, std::int64_t(sum[0] * kPerM3));
      atomic_add(sizes[part].area, std::int64_t(sum[1] * kPerM2));
      atomic_add(sizes[part].measured, std::int64_t(sum[2] * kPerM2));
      sum.setZero();
    };
    for (std::int64_t f = i * kFaces; f < (i + 1) * kFaces && f < face_count; ++f) {
      const Vec3i& face = faces[f];
      face_parts[f] = sets.find(face[0]);
      if (face_parts[f] != part) hand_in();
      part = face_parts[f];
      const Vec3& first = vertices_m[face[0]];
      const Vec3 area = 0.5f * (vertices_m[face[1]] - first).cross(vertices_m[face[2]] - first);
      const float size = area.norm();
      sum += Vec3(area.dot(first - vertices_m[part]) / 3, size, size * confidence[face[0]]);
    }
    hand_in();
  }
};

/// Replaces each face's part by whether it is kept.
struct KeepParts {
  const Parts::Size* sizes = nullptr;
  int* face_parts = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t f) const {
    constexpr float kLeastVolumeM3 = 8e-6f, kLeastMeasuredM2 = 4e-4f, kLeastMeasuredShare = 0.08f;
    const Parts::Size& size = sizes[face_parts[f]];
    const auto measured = float(size.measured);
    face_parts[f] =
        int(float(size.volume) > kLeastVolumeM3 * Parts::kPerM3 && measured > kLeastMeasuredM2 * Parts::kPerM2 &&
            measured > kLeastMeasuredShare * float(size.area));
  }
};

/// Moves each vertex `step` of the way to the mean of its neighbours. The input has one vertex to spare, so that each
/// can be read as four numbers.
struct RelaxVertices {
  const Vec3* input = nullptr;
  AdjacencyView fans;
  float step = 0;
  Vec3* output = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t v) const {
    using Vec4 = Eigen::Vector4f;
    const Vec4 own = Eigen::Map<const Vec4>(input[v].data());
    Vec4 sum = Vec4::Zero();
    for (int n = fans.starts[v]; n < fans.starts[v + 1]; ++n)
      sum += Eigen::Map<const Vec4>(input[fans.neighbours[n]].data()) - own;
    const Vec4 moved = own + sum * (step / float(fans.starts[v + 1] - fans.starts[v]));
    output[v] = moved.head<3>();
  }
};

}  // namespace vrecon
