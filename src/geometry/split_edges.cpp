#include <bit>
#include <unordered_map>
#include <vrecon/core/error.hpp>

#include "geometry/half_edges.hpp"

namespace vrecon {
namespace {

struct PositionHash {
  std::size_t operator()(const Vec3& point) const noexcept {
    std::size_t hash = 0;
    // Adding 0 turns -0 into 0, which is equal to it.
    for (const float x : point) hash = hash * 0x9E3779B97F4A7C15U + std::bit_cast<std::uint32_t>(x + 0.0f);
    return hash;
  }
};

}  // namespace

Mesh split_long_edges(const Mesh& mesh, float longest_m) {
  constexpr std::size_t kMostNewFaces = 4'000'000;
  Mesh fine;
  // The two faces of an edge find the same middle, so this also keeps the surface whole.
  std::unordered_map<Vec3, int, PositionHash> index_at(mesh.vertices.size());
  const auto vertex_at = [&](const Vec3& point_m, float confidence) {
    const auto [entry, is_new] = index_at.try_emplace(point_m, int(fine.vertices.size()));
    if (is_new) {
      fine.vertices.push_back(point_m);
      fine.confidence.push_back(confidence);
    }
    return entry->second;
  };
  std::vector<Vec3i> pending;
  for (const Vec3i& given : mesh.faces) {
    const auto corner = [&](int k) -> const Vec3& { return mesh.vertices[given[k]]; };
    if (corner(0) == corner(1) || corner(1) == corner(2) || corner(2) == corner(0)) continue;
    Vec3i& first = pending.emplace_back();
    for (int k = 0; k < 3; ++k)
      first[k] = vertex_at(corner(k), mesh.confidence.empty() ? 1 : mesh.confidence[given[k]]);
    while (!pending.empty()) {
      const Vec3i face = pending.back();
      pending.pop_back();
      Vec3 lengths_m;
      for (int k = 0; k < 3; ++k) lengths_m[k] = (fine.vertices[face[k]] - fine.vertices[face[(k + 1) % 3]]).norm();
      int longest = 0;
      if (lengths_m.maxCoeff(&longest) <= longest_m) {
        fine.faces.push_back(face);
        continue;
      }
      if (fine.faces.size() + pending.size() > mesh.faces.size() + kMostNewFaces)
        throw Error("the mesh needs more than {} faces of {:g} mm; expected less surface, in metres", kMostNewFaces,
                    1000 * longest_m);
      const int a = face[longest], b = face[(longest + 1) % 3], c = face[(longest + 2) % 3];
      const int middle =
          vertex_at((fine.vertices[a] + fine.vertices[b]) / 2, (fine.confidence[a] + fine.confidence[b]) / 2);
      if (middle == c) continue;  // The face has no area.
      pending.emplace_back(a, middle, c);
      pending.emplace_back(middle, b, c);
    }
  }
  return select_faces(fine, std::vector<std::uint8_t>(fine.faces.size(), 1));
}

}  // namespace vrecon
