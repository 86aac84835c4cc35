#include <vrecon/geometry/marching_cubes.hpp>

#include "core/launch.hpp"
#include "geometry/cube_kernels.hpp"
#include "geometry/device_mesh.hpp"

namespace vrecon {

DeviceMesh extract_surface(VoxelGrid& grid) {
  const Device device = grid.device();
  Buffer<Signs> signs(device, grid.size());
  Buffer<std::uint8_t> needs(device, grid.size());
  launch(device, grid.size(), ReadSigns{grid.view(), signs.data(), needs.data()});
  std::vector<Vec3i> owners;
  bool has_unknown = false;
  for (int b = 0; const unsigned bits : needs.download()) {
    has_unknown = has_unknown || (bits & ReadSigns::kHasUnknown) != 0;
    for (int corner = 1; corner < 8 && b > 0; ++corner) {
      if ((bits >> corner & 1U) != 0) owners.emplace_back(grid.places()[b] - cube_corner(corner));
    }
    ++b;
  }
  grid.add(owners);
  signs.resize(grid.size(), signs.read(0));

  const Buffer<CubeCase> cases(device, cube_cases());
  Buffer<Cubes::Block> blocks(device, grid.size());
  Buffer<int> vertex_starts(device, grid.size() + 1), face_starts(device, grid.size() + 1);
  const Cubes cubes{grid.view(), signs.data(), cases.data(), blocks.data(), vertex_starts.data(), face_starts.data()};
  launch(device, grid.size(), ClassifyCubes{cubes});
  DeviceMesh mesh;
  mesh.vertices = {device, prefix_sum(vertex_starts)};
  mesh.faces = {device, prefix_sum(face_starts)};
  launch(device, grid.size(), EmitSurface{cubes, mesh.vertices.data(), mesh.faces.data()});

  // Beside a NaN, an edge can have a vertex without any of its cubes being whole.
  if (has_unknown) keep_faces(mesh, {device, mesh.faces.size() + 1, 1});
  return mesh;
}

Mesh marching_cubes(VoxelGrid& grid) { return extract_surface(grid).download(); }

}  // namespace vrecon
