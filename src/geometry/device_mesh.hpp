#pragma once

#include <vrecon/core/buffer.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// A Mesh while kernels work on it.
struct DeviceMesh {
  Buffer<Vec3> vertices;
  Buffer<Vec3i> faces;
  Buffer<Rgb> colors;
  Buffer<float> confidence;

  DeviceMesh() = default;
  explicit DeviceMesh(const Mesh& mesh, Device device = Device::kCpu)
      : vertices(device, mesh.vertices),
        faces(device, mesh.faces),
        colors(device, mesh.colors),
        confidence(device, mesh.confidence) {}

  Device device() const { return vertices.device(); }
  Mesh download() const { return {vertices.download(), faces.download(), colors.download(), confidence.download()}; }
};

/// DeviceAdjacency as kernels hold them.
struct AdjacencyView {
  const int *starts = nullptr, *corners = nullptr, *neighbours = nullptr;
};

/// The faces around each vertex: an Adjacency on a device.
struct DeviceAdjacency {
  Buffer<int> starts;
  Buffer<int> corners;  ///< 3 times each face, plus the vertex's place in it.
  Buffer<int> neighbours;

  explicit DeviceAdjacency(const DeviceMesh& mesh);
  AdjacencyView view() const { return {starts.data(), corners.data(), neighbours.data()}; }
};

class VoxelGrid;

/// This is marching_cubes, but it leaves the mesh on the grid's device.
DeviceMesh extract_surface(VoxelGrid& grid);

Buffer<Vec3> vertex_normals(const DeviceMesh& mesh, const DeviceAdjacency& fans);
void transform(DeviceMesh& mesh, const Pose& target_from_source);

/// Keeps the faces whose entry in `keep` is 1, and the vertices that they use. `keep` has one entry to spare.
void keep_faces(DeviceMesh& mesh, Buffer<int> keep);

}  // namespace vrecon
