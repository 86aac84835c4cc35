#include <vrecon/geometry/device_mesh.hpp>

#include "core/launch.hpp"
#include "core/scan.hpp"
#include "geometry/mesh_kernels.hpp"

namespace vrecon {

Mesh DeviceMesh::download() const {
  const auto copy_of = []<class T>(const Fetch<T>& fetch) {
    const std::span<const T> values = fetch.values();
    return std::vector<T>(values.begin(), values.end());
  };
  const auto to_mesh = [&](const auto&... fetches) { return Mesh{copy_of(fetches)...}; };
  return to_mesh(Fetch(vertices), Fetch(faces), Fetch(colors), Fetch(confidence));
}

DeviceAdjacency::DeviceAdjacency(const DeviceMesh& mesh)
    : starts(mesh.device(), mesh.vertices.size() + 1),
      corners(mesh.device(), 3 * mesh.faces.size()),
      neighbours(mesh.device(), corners.size()) {
  const int* corner_vertices = reinterpret_cast<const int*>(mesh.faces.data());
  group_by_key(corner_vertices, starts, corners);
  launch(
      mesh.device(), corners.size(),
      FindNextVertices{.corner_vertices = corner_vertices, .corners = corners.data(), .neighbours = neighbours.data()});
}

Buffer<Vec3> vertex_normals(const DeviceMesh& mesh, const DeviceAdjacency& adjacency) {
  const Device device = mesh.device();
  Buffer<Vec3> area_vectors(device, mesh.faces.size()), normals(device, mesh.vertices.size());
  launch(device, area_vectors.size(),
         FindAreaVectors{
             .vertices = mesh.vertices.data(), .faces = mesh.faces.data(), .area_vectors = area_vectors.data()});
  launch(device, normals.size(),
         FindNormals{.adjacency = adjacency.view(), .area_vectors = area_vectors.data(), .normals = normals.data()});
  return normals;
}

void transform(DeviceMesh& mesh, const Pose& target_from_source) {
  launch(mesh.device(), mesh.vertices.size(),
         TransformVertices{.rotation = target_from_source.linear(),
                           .translation = target_from_source.translation(),
                           .vertices = mesh.vertices.data()});
}

void keep_faces(DeviceMesh& mesh, Buffer<int> keep) {
  const Device device = mesh.device();
  const PrefixSum face_sum(keep);
  const Compaction kept_faces{keep.data()};

  Buffer<int> used(device, mesh.vertices.size() + 1, 0);
  launch(device, mesh.faces.size(),
         MarkUsedVertices{.faces = mesh.faces.data(), .kept_faces = kept_faces, .used = used.data()});
  const int vertex_count = PrefixSum(used).total(), face_count = face_sum.total();
  const Compaction kept_vertices{used.data()};
  if (vertex_count == mesh.vertices.size() && face_count == mesh.faces.size()) return;

  DeviceMesh kept;
  kept.faces = {device, face_count};
  kept.vertices = {device, vertex_count};
  kept.colors = {device, mesh.colors.empty() ? 0 : vertex_count};
  kept.confidence = {device, mesh.confidence.empty() ? 0 : vertex_count};
  launch(device, mesh.vertices.size(),
         CompactVertices{.kept_vertices = kept_vertices,
                         .vertices = mesh.vertices.data(),
                         .colors = mesh.colors.data(),
                         .confidence = mesh.confidence.data(),
                         .new_vertices = kept.vertices.data(),
                         .new_colors = kept.colors.data(),
                         .new_confidence = kept.confidence.data()});
  launch(device, mesh.faces.size(),
         CompactFaces{.kept_faces = kept_faces,
                      .kept_vertices = kept_vertices,
                      .faces = mesh.faces.data(),
                      .new_faces = kept.faces.data()});
  mesh = std::move(kept);
}

}  // namespace vrecon
