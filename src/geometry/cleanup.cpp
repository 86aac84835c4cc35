#include <vrecon/geometry/cleanup.hpp>

#include "core/launch.hpp"
#include "geometry/cleanup_kernels.hpp"

namespace vrecon {

DeviceMesh remove_specks(DeviceMesh mesh, const CleanupOptions& options) {
  check_settings(options);
  const Device device = mesh.device();
  const std::int64_t face_count = mesh.faces.size();
  Buffer<int> parents = count_up(device, mesh.vertices.size());
  Buffer<MeshParts::Size> sizes(device, parents.size(), {});
  const MeshParts parts{.faces = mesh.faces.data(), .sets = {parents.data()}, .sizes = sizes.data()};
  launch(device, face_count, JoinFaces{parts});

  // Each face's part at first, and then whether the face is kept.
  Buffer<int> keep(device, face_count + 1);
  const std::int64_t batches = (face_count + MeasureParts::kBatchFaces - 1) / MeasureParts::kBatchFaces;
  launch(device, batches, MeasureParts{parts, face_count, mesh.vertices.data(), mesh.confidence.data(), keep.data()});
  launch(device, face_count, KeepParts{.options = options, .sizes = sizes.data(), .face_parts = keep.data()});
  keep_faces(mesh, std::move(keep));
  return mesh;
}

DeviceMesh smooth(DeviceMesh mesh, const DeviceAdjacency& adjacency, const CleanupOptions& options) {
  check_settings(options);
  const std::int64_t count = mesh.vertices.size();
  mesh.vertices.resize(count + 1, Vec3::Zero());  // LaplacianStep needs a vertex to spare.
  Buffer<Vec3> moved = mesh.vertices;
  for (int pass = 0; pass < options.smoothing_passes; ++pass) {
    for (const float step : {options.shrinking_step, -options.inflating_step}) {
      launch(mesh.device(), count,
             LaplacianStep{
                 .input = mesh.vertices.data(), .adjacency = adjacency.view(), .step = step, .output = moved.data()});
      mesh.vertices.swap(moved);
    }
  }
  mesh.vertices.resize(count, Vec3::Zero());
  return mesh;
}

Mesh smooth(Mesh mesh, const CleanupOptions& options) {
  DeviceMesh device_mesh(mesh);
  const DeviceAdjacency adjacency(device_mesh);
  mesh.vertices = smooth(std::move(device_mesh), adjacency, options).vertices.download();
  return mesh;
}

}  // namespace vrecon
