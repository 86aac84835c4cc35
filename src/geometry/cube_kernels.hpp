#pragma once

#include "geometry/cube_cases.hpp"
#include "geometry/voxel_bits.hpp"

/// The steps of marching cubes. Each takes one block, which owns the edges and the cubes that start at its voxels.
namespace vrecon {

struct Signs {
  VoxelBits inside, known;
};

struct ReadSigns {
  static constexpr std::uint8_t kHasUnknown = 1;

  GridView grid;
  Signs* signs = nullptr;

  /// Gets kHasUnknown, and a bit for each corner that a block before this one must be there for: an inside voxel on a
  /// block's first face is a corner of cubes that start in those.
  std::uint8_t* needs = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    const Signs& own = signs[b] = {VoxelBits::where(grid[b], [](float value) { return value < 0; }),
                                   VoxelBits::where(grid[b], [](float value) { return value < INFINITY; })};
    unsigned bits = (~own.known).any() ? kHasUnknown : 0;
    for (int corner = 1; corner < 8 && own.inside.any(); ++corner) {
      VoxelBits reaching = own.inside;
      for (int axis = 0; axis < 3; ++axis) {
        if ((corner >> axis & 1) != 0) reaching = VoxelBits{}.after(axis, reaching);
      }
      bits |= unsigned{reaching.any()} << corner;
    }
    needs[b] = std::uint8_t(bits);
  }
};

struct Cubes {
  struct Block {
    VoxelBits cubes;                                             ///< That have faces.
    std::array<VoxelBits, 3> crossed;                            ///< Edges with a vertex, by axis.
    std::array<int, std::size_t{3} * kBlockSide> word_starts{};  ///< Vertices before each word of `crossed`.
  };

  GridView grid;
  const Signs* signs = nullptr;
  const CubeCase* cases = nullptr;
  Block* blocks = nullptr;
  int *vertex_starts = nullptr, *face_starts = nullptr;  ///< Counts at first, and then their prefix sums.

  /// For each corner of the cubes, the bits of that corner's voxel.
  VRECON_HOST_DEVICE std::array<VoxelBits, 8> at_corners(std::int64_t b, VoxelBits Signs::* member) const {
    std::array<VoxelBits, 8> bits;
    for (int corner = 0; corner < 8; ++corner) bits[corner] = signs[grid.blocks[b].octet[corner]].*member;
    for (int axis = 0; axis < 3; ++axis) {
      for (int corner = 0; corner < 8; ++corner) {
        if ((corner >> axis & 1) != 0) bits[corner] = bits[corner - (1 << axis)].after(axis, bits[corner]);
      }
    }
    return bits;
  }

  VRECON_HOST_DEVICE const CubeCase& case_of(const std::array<VoxelBits, 8>& inside, int voxel) const {
    unsigned corners = 0;
    for (unsigned corner = 0; corner < 8; ++corner) corners |= unsigned{inside[corner][voxel]} << corner;
    return cases[corners];
  }
};

struct ClassifyCubes : Cubes {
  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    const std::array<VoxelBits, 8> inside = at_corners(b, &Signs::inside);
    VoxelBits mixed;
    for (int corner = 1; corner < 8; ++corner) mixed = mixed | (inside[0] ^ inside[corner]);
    int vertices = 0, faces = 0;
    if (mixed.any()) {
      const std::array<VoxelBits, 8> known = at_corners(b, &Signs::known);
      Block& block = blocks[b];
      for (const VoxelBits& corner : known) mixed = mixed & corner;
      block.cubes = mixed;
      mixed.for_each([&](int voxel) { faces += case_of(inside, voxel).count; });
      for (int axis = 0; axis < 3; ++axis) {
        block.crossed[axis] = (inside[0] ^ inside[1 << axis]) & known[0] & known[1 << axis];
        for (int z = 0; z < kBlockSide; ++z) {
          block.word_starts[kBlockSide * axis + z] = vertices;
          vertices += count_bits(block.crossed[axis].words[z]);
        }
      }
    }
    vertex_starts[b] = vertices;
    face_starts[b] = faces;
  }
};

struct EmitSurface : Cubes {
  Vec3* vertices_m = nullptr;
  Vec3i* faces = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    constexpr float kLeastStep = 0.02f;  // Of an edge: keeps the vertices around a voxel at 0 apart.
    int vertex = vertex_starts[b], face = face_starts[b];
    for (int axis = 0; axis < 3 && vertex < vertex_starts[b + 1]; ++axis) {
      blocks[b].crossed[axis].for_each([&](int voxel) {
        const Vec3i end = voxel_in_block(voxel) + cube_corner(1 << axis);
        const float here = grid[b][voxel], there = grid.at(b, end.x(), end.y(), end.z());
        const float step = clamp(here / (here - there), kLeastStep, 1 - kLeastStep);
        vertices_m[vertex++] = grid.position_m(b, voxel) + step * grid.voxel_m * cube_corner(1 << axis).cast<float>();
      });
    }
    if (face == face_starts[b + 1]) return;
    const std::array<VoxelBits, 8> inside = at_corners(b, &Signs::inside);
    blocks[b].cubes.for_each([&](int voxel) {
      const CubeCase& found = case_of(inside, voxel);
      for (int t = 0; t < found.count; ++t, ++face) {
        for (int i = 0; i < 3; ++i) faces[face][i] = vertex_on(b, voxel, found.triangles[t][i]);
      }
    });
  }

 private:
  VRECON_HOST_DEVICE int vertex_on(std::int64_t b, int voxel, const CubeEdge& edge) const {
    const int x = (voxel & 7) + (edge.corner & 1), y = (voxel >> 3 & 7) + (edge.corner >> 1 & 1),
              z = (voxel >> 6) + (edge.corner >> 2);
    const int owner = grid.blocks[b].octet[(x >> 3) + 2 * (y >> 3) + 4 * (z >> 3)];
    const std::uint64_t earlier = (std::uint64_t{1} << ((x & 7) + 8 * (y & 7))) - 1;
    return vertex_starts[owner] + blocks[owner].word_starts[kBlockSide * edge.axis + (z & 7)] +
           count_bits(blocks[owner].crossed[edge.axis].words[z & 7] & earlier);
  }
};

}  // namespace vrecon
