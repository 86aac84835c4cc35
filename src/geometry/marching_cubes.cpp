#include <vrecon/geometry/device_mesh.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "core/launch.hpp"
#include "core/scan.hpp"
#include "geometry/cube_kernels.hpp"

namespace vrecon {
namespace {

/// Adds the blocks that own cubes which the surface crosses, given what ReadSigns noted for each block. Returns
/// whether any was missing.
bool add_needed_blocks(std::span<const std::uint8_t> needs, VoxelGrid& grid) {
  std::vector<Vec3i> places;
  for (std::size_t b = 1; b < needs.size(); ++b) {
    for (int corner = 1; corner < 8; ++corner) {
      if ((needs[b] >> corner & 1) != 0) places.emplace_back(grid.places()[b] - cube_corner(corner));
    }
  }
  grid.add(places);
  return grid.size() > std::ssize(needs);
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): it starts over at most once.
DeviceMesh extract_surface(VoxelGrid& grid) {
  const Device device = grid.device();
  Buffer<BlockSigns> signs(device, grid.size());
  Buffer<std::uint8_t> device_needs(device, grid.size());
  launch(device, grid.size(), ReadSigns{.grid = grid.view(), .signs = signs.data(), .needs = device_needs.data()});
  const Fetch needs(device_needs);

  const Buffer<CubeCase> cases(device, cube_cases());
  Buffer<CubeMarching::Block> blocks(device, grid.size());
  Buffer<int> vertex_starts(device, grid.size() + 1), face_starts(device, grid.size() + 1);
  const CubeMarching cubes{.grid = grid.view(),
                           .signs = signs.data(),
                           .cases = cases.data(),
                           .blocks = blocks.data(),
                           .vertex_starts = vertex_starts.data(),
                           .face_starts = face_starts.data()};
  launch(device, grid.size(), ClassifyCubes{cubes});
  const PrefixSum vertex_sum(vertex_starts), face_sum(face_starts);

  // Blocks are seldom missing, so a GPU has gone on without waiting to learn it. New blocks need no further ones.
  if (add_needed_blocks(needs.values(), grid)) return extract_surface(grid);
  DeviceMesh mesh;
  mesh.vertices = {device, vertex_sum.total()};
  mesh.faces = {device, face_sum.total()};
  launch(device, grid.size(), EmitSurface{cubes, mesh.vertices.data(), mesh.faces.data()});

  // Beside a NaN, an edge can have a vertex although none of its cubes has triangles. Keeping all faces drops those.
  const auto has_unknown = [](std::uint8_t bits) { return (bits & ReadSigns::kHasUnknown) != 0; };
  if (std::ranges::any_of(needs.values(), has_unknown)) keep_faces(mesh, Buffer<int>(device, mesh.faces.size() + 1, 1));
  return mesh;
}

Mesh marching_cubes(VoxelGrid& grid) { return extract_surface(grid).download(); }

}  // namespace vrecon
