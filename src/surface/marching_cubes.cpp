#include <algorithm>
#include <utility>
#include <vrecon/core/parallel.hpp>
#include <vrecon/surface/marching_cubes.hpp>

#include "surface/cube_cases.hpp"
#include "surface/voxel_bits.hpp"

namespace vrecon {
namespace {

constexpr float kLeastStep = 0.02f;  // Of an edge: keeps the vertices around a voxel at 0 apart.

struct Signs {
  VoxelBits inside, known;

  Signs() = default;
  explicit Signs(const VoxelGrid::Values& values)
      : inside(VoxelBits::where(values, [](float value) { return value < 0; })),
        known(VoxelBits::where(values, [](float value) { return !std::isnan(value); })) {}
};

/// A block owns the edges and the cubes that start at its voxels.
struct Block {
  std::array<int, 8> octet{};
  std::array<VoxelBits, 3> crossed;                            ///< Edges with a vertex, by axis.
  std::vector<std::pair<std::uint16_t, std::uint8_t>> cubes;   ///< Voxel and case.
  std::array<int, std::size_t{3} * kBlockSide> word_starts{};  ///< Vertices before each word of `crossed`.
  int vertices = 0, faces = 0;  ///< Counted at first; then the numbers of the block's first vertex and face.

  int vertex(int axis, int voxel) const {
    const std::uint64_t earlier = crossed[axis].words[voxel >> 6] & ((std::uint64_t{1} << (voxel & 63)) - 1);
    return vertices + word_starts[kBlockSide * axis + (voxel >> 6)] + std::popcount(earlier);
  }
};

/// An inside voxel on a block's first face is a corner of cubes that start in the blocks before it.
void add_owners(VoxelGrid& grid, std::vector<Signs>& signs) {
  for (int b = 1; b < std::ssize(signs); ++b) {
    for (int corner = 1; corner < 8 && signs[b].inside.any(); ++corner) {
      VoxelBits reaching = signs[b].inside;
      for (int axis = 0; axis < 3; ++axis) {
        if (cube_corner(corner)[axis] != 0) reaching = VoxelBits{}.after(axis, reaching);
      }
      if (reaching.any()) grid.add(Vec3i(grid.places()[b] - cube_corner(corner)));
    }
  }
  signs.resize(grid.size(), Signs(grid[0]));
}

/// For each corner of the cubes, the bits of that corner's voxel.
std::array<VoxelBits, 8> at_corners(const std::vector<Signs>& signs, const std::array<int, 8>& octet,
                                    VoxelBits Signs::* member) {
  std::array<VoxelBits, 8> bits;
  for (int corner = 0; corner < 8; ++corner) bits[corner] = signs[octet[corner]].*member;
  for (int axis = 0; axis < 3; ++axis) {
    for (int corner = 0; corner < 8; ++corner) {
      if (cube_corner(corner)[axis] != 0) bits[corner] = bits[corner - (1 << axis)].after(axis, bits[corner]);
    }
  }
  return bits;
}

void classify(const std::vector<Signs>& signs, Block& block) {
  const auto inside = at_corners(signs, block.octet, &Signs::inside),
             known = at_corners(signs, block.octet, &Signs::known);
  VoxelBits mixed, whole = known[0];
  for (int corner = 1; corner < 8; ++corner) {
    mixed = mixed | (inside[0] ^ inside[corner]);
    whole = whole & known[corner];
  }
  if (!mixed.any()) return;
  for (int axis = 0; axis < 3; ++axis) {
    block.crossed[axis] = (inside[0] ^ inside[1 << axis]) & known[0] & known[1 << axis];
    for (int z = 0; z < kBlockSide; ++z) {
      block.word_starts[kBlockSide * axis + z] = block.vertices;
      block.vertices += std::popcount(block.crossed[axis].words[z]);
    }
  }
  const std::array<CubeCase, 256>& cases = cube_cases();
  block.cubes.reserve(128);
  (mixed & whole).for_each([&](int voxel) {
    unsigned corners = 0;
    for (unsigned corner = 0; corner < 8; ++corner) corners |= unsigned{inside[corner][voxel]} << corner;
    block.cubes.emplace_back(voxel, corners);
    block.faces += cases[corners].count;
  });
}

void emit(const VoxelGrid& grid, const std::vector<Block>& blocks, std::int64_t b, Mesh& mesh) {
  const Block& block = blocks[b];
  int vertex = block.vertices, face = block.faces;
  for (int axis = 0; axis < 3; ++axis) {
    block.crossed[axis].for_each([&](int voxel) {
      const Vec3i end = VoxelGrid::voxel_in_block(voxel) + Vec3i::Unit(axis);
      const float here = grid[b][voxel], there = grid.at(block.octet, end.x(), end.y(), end.z());
      const float step = clamp(here / (here - there), kLeastStep, 1 - kLeastStep);
      mesh.vertices[vertex++] = grid.position_m(b, voxel) + step * grid.voxel_m() * Vec3::Unit(axis);
    });
  }
  const std::array<CubeCase, 256>& cases = cube_cases();
  for (const auto& [voxel, corners] : block.cubes) {
    const Vec3i origin = VoxelGrid::voxel_in_block(voxel);
    for (const auto& triangle : std::span(cases[corners].triangles).first(cases[corners].count)) {
      for (int i = 0; i < 3; ++i) {
        const int corner = triangle[i].corner;
        const int x = origin.x() + (corner & 1), y = origin.y() + (corner >> 1 & 1), z = origin.z() + (corner >> 2);
        const Block& owner = blocks[block.octet[(x >> 3) + 2 * (y >> 3) + 4 * (z >> 3)]];
        mesh.faces[face][i] = owner.vertex(triangle[i].axis, (x & 7) + 8 * (y & 7) + 64 * (z & 7));
      }
      ++face;
    }
  }
}

}  // namespace

Mesh marching_cubes(VoxelGrid& grid) {
  std::vector<Signs> signs(grid.size());
  parallel_for(grid.size(), [&](std::int64_t b) { signs[b] = Signs(grid[b]); });
  add_owners(grid, signs);

  std::vector<Block> blocks(grid.size());
  parallel_for(grid.size(), [&](std::int64_t b) {
    blocks[b].octet = grid.octet(int(b));
    classify(signs, blocks[b]);
  });
  int vertices = 0, faces = 0;
  for (Block& block : blocks) {
    vertices += std::exchange(block.vertices, vertices);
    faces += std::exchange(block.faces, faces);
  }
  Mesh mesh;
  mesh.vertices.resize(vertices);
  mesh.faces.resize(faces);
  parallel_for(grid.size(), [&](std::int64_t b) { emit(grid, blocks, b, mesh); });

  // Beside a NaN, an edge can have a vertex without any of its cubes being whole.
  if (std::ranges::none_of(signs, [](const Signs& block) { return (~block.known).any(); })) return mesh;
  return select_faces(mesh, std::vector<std::uint8_t>(faces, 1));
}

}  // namespace vrecon
