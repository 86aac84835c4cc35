#include "core/launch.hpp"
#include "geometry/mesh_kernels.hpp"

namespace vrecon {

void remove_specks(DeviceMesh& mesh) {
  const Device device = mesh.device();
  const std::int64_t faces = mesh.faces.size();
  Buffer<int> parents = count_up(device, mesh.vertices.size()), keep(device, faces + 1);
  Buffer<Parts::Size> sizes(device, parents.size(), {});
  const Parts parts{mesh.faces.data(), {parents.data()}, sizes.data()};
  launch(device, faces, JoinFaces{parts});
  launch(device, (faces + MeasureParts::kFaces - 1) / MeasureParts::kFaces,
         MeasureParts{parts, faces, mesh.vertices.data(), mesh.confidence.data(), keep.data()});
  launch(device, faces, KeepParts{sizes.data(), keep.data()});
  keep_faces(mesh, std::move(keep));
}

void smooth(DeviceMesh& mesh, const DeviceAdjacency& fans) {
  constexpr int kPasses = 3;
  const std::int64_t count = mesh.vertices.size();
  mesh.vertices.resize(count + 1, Vec3::Zero());
  Buffer<Vec3> moved = mesh.vertices;
  for (int pass = 0; pass < 2 * kPasses; ++pass) {
    launch(mesh.device(), count,
           RelaxVertices{mesh.vertices.data(), fans.view(), pass % 2 == 0 ? 0.65f : -0.67f, moved.data()});
    mesh.vertices.swap(moved);
  }
  mesh.vertices.resize(count, Vec3::Zero());
}

void smooth(Mesh& mesh) {
  DeviceMesh held(mesh);
  smooth(held, DeviceAdjacency(held));
  mesh.vertices = held.vertices.download();
}

}  // namespace vrecon
