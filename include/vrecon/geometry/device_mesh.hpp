#pragma once

#include <vrecon/core/buffer.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// A Mesh whose arrays lie on a device, so that kernels can work on it.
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
  Mesh download() const;
};

/// A view of a DeviceAdjacency for kernels.
struct AdjacencyView {
  const int *starts = nullptr, *corners = nullptr, *neighbours = nullptr;
};

/// The faces and the neighbours of each vertex, on a device. As in Adjacency, the entries of vertex v run from
/// starts[v] to just before starts[v + 1], and there is one entry for each of its faces.
struct DeviceAdjacency {
  Buffer<int> starts;
  Buffer<int> corners;     ///< An entry is 3 f + i if the vertex is corner i of face f.
  Buffer<int> neighbours;  ///< An entry is the vertex that comes next in that face.

  explicit DeviceAdjacency(const DeviceMesh& mesh);
  AdjacencyView view() const { return {starts.data(), corners.data(), neighbours.data()}; }
};

class VoxelGrid;

/// Like marching_cubes(), but leaves the mesh on the grid's device.
DeviceMesh extract_surface(VoxelGrid& grid);

/// Returns each vertex's unit normal: the mean of its faces' normals, weighted by their areas.
Buffer<Vec3> vertex_normals(const DeviceMesh& mesh, const DeviceAdjacency& adjacency);

/// Moves all vertices rigidly.
void transform(DeviceMesh& mesh, const Pose& target_from_source);

/// Keeps the faces whose entry in `keep` is 1 rather than 0, and the vertices that they use. `keep` must have one entry
/// to spare at its end, for a PrefixSum.
void keep_faces(DeviceMesh& mesh, Buffer<int> keep);

}  // namespace vrecon
