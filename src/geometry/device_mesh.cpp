#include "core/launch.hpp"
#include "geometry/mesh_kernels.hpp"

namespace vrecon {

DeviceAdjacency::DeviceAdjacency(const DeviceMesh& mesh)
    : starts(mesh.device(), mesh.vertices.size() + 1),
      corners(mesh.device(), 3 * mesh.faces.size()),
      neighbours(mesh.device(), corners.size()) {
  const int* listed = reinterpret_cast<const int*>(mesh.faces.data());
  launch_teams<GroupCorners>(mesh.device(),
                             {{listed, int(corners.size()), int(mesh.vertices.size()), starts.data(), corners.data()}});
  launch(mesh.device(), corners.size(), FindNextVertices{listed, corners.data(), neighbours.data()});
}

Buffer<Vec3> vertex_normals(const DeviceMesh& mesh, const DeviceAdjacency& fans) {
  Buffer<Vec3> areas(mesh.device(), mesh.faces.size()), normals(mesh.device(), mesh.vertices.size());
  launch(mesh.device(), areas.size(), FindAreas{mesh.vertices.data(), mesh.faces.data(), areas.data()});
  launch(mesh.device(), normals.size(), FindNormals{fans.view(), areas.data(), normals.data()});
  return normals;
}

void transform(DeviceMesh& mesh, const Pose& target_from_source) {
  launch(mesh.device(), mesh.vertices.size(),
         PlaceVertices{target_from_source.linear(), target_from_source.translation(), mesh.vertices.data()});
}

void keep_faces(DeviceMesh& mesh, Buffer<int> keep) {
  const Device device = mesh.device();
  DeviceMesh kept;
  kept.faces = {device, prefix_sum(keep)};
  Buffer<int> used(device, mesh.vertices.size() + 1, 0);
  launch(device, mesh.faces.size(), MarkVertices{mesh.faces.data(), keep.data(), used.data()});
  const int count = prefix_sum(used);
  if (count == mesh.vertices.size() && kept.faces.size() == mesh.faces.size()) return;
  kept.vertices = {device, count};
  kept.colors = {device, mesh.colors.empty() ? 0 : count};
  kept.confidence = {device, mesh.confidence.empty() ? 0 : count};
  launch(device, mesh.vertices.size(),
         MoveVertices{used.data(), mesh.vertices.data(), mesh.colors.data(), mesh.confidence.data(),
                      kept.vertices.data(), kept.colors.data(), kept.confidence.data()});
  launch(device, mesh.faces.size(), MoveFaces{keep.data(), used.data(), mesh.faces.data(), kept.faces.data()});
  mesh = std::move(kept);
}

}  // namespace vrecon
