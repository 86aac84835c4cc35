#include <vrecon/geometry/cleanup.hpp>

#include "core/launch.hpp"
#include "geometry/cleanup_kernels.hpp"

namespace vrecon {

void remove_specks(DeviceMesh& mesh) {
  const Device device = mesh.device();
  const std::int64_t face_count = mesh.faces.size();
  Buffer<int> parents = count_up(device, mesh.vertices.size());
  Buffer<MeshParts::Size> sizes(device, parents.size(), {});
  const MeshParts parts{.faces = mesh.faces.data(), .sets = {parents.data()}, .sizes = sizes.data()};
  launch(device, face_count, JoinFaces{parts});

  // This buffer holds each face's part at first, and then whether the face is kept.
  Buffer<int> keep(device, face_count + 1);
  const std::int64_t batches = (face_count + MeasureParts::kBatchFaces - 1) / MeasureParts::kBatchFaces;
  launch(device, batches, MeasureParts{parts, face_count, mesh.vertices.data(), mesh.confidence.data(), keep.data()});
  launch(device, face_count, KeepParts{.sizes = sizes.data(), .face_parts = keep.data()});
  keep_faces(mesh, std::move(keep));
}

void smooth(DeviceMesh& mesh, const DeviceAdjacency& adjacency) {
  // Each pass takes a Laplacian step that shrinks the mesh (Taubin's lambda), and a slightly longer one that inflates
  // it again (mu). More passes remove wider bumps.
  constexpr int kPasses = 2;
  constexpr float kLambda = 0.65f, kMu = -0.67f;

  const std::int64_t count = mesh.vertices.size();
  mesh.vertices.resize(count + 1, Vec3::Zero());  // LaplacianStep needs a vertex to spare.
  Buffer<Vec3> moved = mesh.vertices;
  for (int pass = 0; pass < kPasses; ++pass) {
    for (const float step : {kLambda, kMu}) {
      launch(mesh.device(), count,
             LaplacianStep{
                 .input = mesh.vertices.data(), .adjacency = adjacency.view(), .step = step, .output = moved.data()});
      mesh.vertices.swap(moved);
    }
  }
  mesh.vertices.resize(count, Vec3::Zero());
}

void smooth(Mesh& mesh) {
  DeviceMesh device_mesh(mesh);
  smooth(device_mesh, DeviceAdjacency(device_mesh));
  mesh.vertices = device_mesh.vertices.download();
}

}  // namespace vrecon
