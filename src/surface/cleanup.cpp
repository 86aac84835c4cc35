#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/surface/cleanup.hpp>

namespace vrecon {

void rate_vertices(Mesh& mesh, std::span<const DepthMap> maps) {
  mesh.confidence.resize(mesh.vertices.size());
  parallel_for(std::ssize(mesh.vertices), RateVertices{DepthViews(maps), mesh.vertices.data(), mesh.confidence.data()});
}

void remove_specks(Mesh& mesh) {
  constexpr float kLeastVolumeM3 = 8e-6f, kLeastMeasuredM2 = 4e-4f, kLeastMeasuredShare = 0.08f;
  DisjointSets parts = connected_parts(mesh);
  struct Size {
    float volume_m3 = 0, area_m2 = 0, measured_m2 = 0;
  };
  std::vector<Size> sizes(mesh.vertices.size());
  for (const Vec3i& face : mesh.faces) {
    const int part = parts.find(face[0]);
    const Vec3 area = mesh.area_vector(face);
    sizes[part].volume_m3 += area.dot(mesh.vertices[face[0]] - mesh.vertices[part]) / 3;
    sizes[part].area_m2 += area.norm();
    sizes[part].measured_m2 += area.norm() * mesh.confidence[face[0]];
  }
  std::vector<std::uint8_t> keep(mesh.faces.size());
  std::ranges::transform(mesh.faces, keep.begin(), [&](const Vec3i& face) {
    const Size& size = sizes[parts.find(face[0])];
    return size.volume_m3 > kLeastVolumeM3 &&
           size.measured_m2 > std::max(kLeastMeasuredM2, kLeastMeasuredShare * size.area_m2);
  });
  if (std::ranges::count(keep, 0) > 0) mesh = select_faces(mesh, keep);
}

void smooth(Mesh& mesh, const Adjacency& adjacency) {
  constexpr int kPasses = 3;
  std::vector<Vec3> moved(mesh.vertices.size());
  for (int pass = 0; pass < 2 * kPasses; ++pass) {
    parallel_for(std::ssize(moved),
                 RelaxVertices{mesh.vertices.data(), adjacency.starts.data(), adjacency.neighbours.data(),
                               pass % 2 == 0 ? 0.65f : -0.67f, moved.data()});
    mesh.vertices.swap(moved);
  }
}

}  // namespace vrecon
