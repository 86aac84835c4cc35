#pragma once

#include "geometry/cube_cases.hpp"
#include "geometry/voxel_bits.hpp"

/// The kernels of marching cubes, in the order they run. The index of each is a block, which owns the cubes and the
/// edges that start at its voxels. So every vertex is made once, by the block that owns its edge.
namespace vrecon {

struct BlockSigns {
  VoxelBits inside;  ///< Negative.
  VoxelBits known;   ///< Neither NaN nor infinitely far outside.
};

/// Reads the signs of a block's voxels, and notes which blocks before it the surface reaches into.
struct ReadSigns {
  static constexpr std::uint8_t kHasUnknown = 1;

  GridView grid;
  BlockSigns* signs = nullptr;

  /// Receives kHasUnknown if the block has an unknown voxel. It also receives bit c, for c from 1 to 7, if the block at
  /// place - cube_corner(c) must exist, because one of that block's cubes has an inside corner in this one.
  std::uint8_t* needs = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    signs[b] = {.inside = VoxelBits::where(grid[b], [](float value) { return value < 0; }),
                .known = VoxelBits::where(grid[b], [](float value) { return value < INFINITY; })};
    const BlockSigns& own = signs[b];
    unsigned bits = (~own.known).any() ? kHasUnknown : 0;
    for (int corner = 1; corner < 8 && own.inside.any(); ++corner) {
      // Shifting the bits into an empty block leaves those on the side, edge or corner that touches that block.
      VoxelBits reaching = own.inside;
      for (int axis = 0; axis < 3; ++axis) {
        if ((corner >> axis & 1) != 0) reaching = VoxelBits{}.after(axis, reaching);
      }
      bits |= unsigned{reaching.any()} << corner;
    }
    needs[b] = std::uint8_t(bits);
  }
};

struct CubeMarching {
  /// What ClassifyCubes finds out about one block. It is left unset for a block without any surface.
  struct Block {
    VoxelBits cubes;                   ///< The cubes that start at these voxels hold triangles.
    std::array<VoxelBits, 3> crossed;  ///< Along each axis, the edges that start at these voxels hold a vertex.

    /// For each word of `crossed`, how many of the block's vertices come before it.
    std::array<int, std::size_t{3} * kBlockSide> word_starts{};
  };

  GridView grid;
  const BlockSigns* signs = nullptr;
  const CubeCase* cases = nullptr;
  Block* blocks = nullptr;

  /// Each block's counts after ClassifyCubes, and the prefix sums of the counts for EmitSurface.
  int *vertex_starts = nullptr, *face_starts = nullptr;

  /// Returns one of the signs for all eight corners of a block's cubes. Bit v of entry c belongs to corner c of the
  /// cube that starts at voxel v.
  VRECON_HOST_DEVICE std::array<VoxelBits, 8> at_corners(std::int64_t b, VoxelBits BlockSigns::* member) const {
    std::array<VoxelBits, 8> bits;
    for (int corner = 0; corner < 8; ++corner) bits[corner] = signs[grid.blocks[b].octet[corner]].*member;
    for (int axis = 0; axis < 3; ++axis) {
      for (int corner = 0; corner < 8; ++corner) {
        if ((corner >> axis & 1) != 0) bits[corner] = bits[corner - (1 << axis)].after(axis, bits[corner]);
      }
    }
    return bits;
  }

  /// Returns the triangles of the cube that starts at a voxel, given the result of at_corners().
  VRECON_HOST_DEVICE const CubeCase& case_of(const std::array<VoxelBits, 8>& inside, int voxel) const {
    unsigned corners = 0;
    for (unsigned corner = 0; corner < 8; ++corner) corners |= unsigned{inside[corner][voxel]} << corner;
    return cases[corners];
  }
};

/// Finds the cubes and edges of a block that the surface crosses, and counts its vertices and faces.
struct ClassifyCubes : CubeMarching {
  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    const std::array<VoxelBits, 8> inside = at_corners(b, &BlockSigns::inside);
    // The surface passes through the cubes that have corners both inside and outside.
    VoxelBits mixed;
    for (int corner = 1; corner < 8; ++corner) mixed = mixed | (inside[0] ^ inside[corner]);
    int vertices = 0, faces = 0;
    if (mixed.any()) {
      const std::array<VoxelBits, 8> known = at_corners(b, &BlockSigns::known);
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

/// Writes a block's vertices, and then its faces.
struct EmitSurface : CubeMarching {
  Vec3* vertices_m = nullptr;
  Vec3i* faces = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    // A vertex stays this share of its edge away from both ends, so that those around a voxel of value 0 stay apart.
    constexpr float kLeastStep = 0.02f;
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
    const std::array<VoxelBits, 8> inside = at_corners(b, &BlockSigns::inside);
    blocks[b].cubes.for_each([&](int voxel) {
      const CubeCase& found = case_of(inside, voxel);
      for (int t = 0; t < found.count; ++t, ++face) {
        for (int i = 0; i < 3; ++i) faces[face][i] = vertex_on(b, voxel, found.triangles[t][i]);
      }
    });
  }

 private:
  /// Returns the index of the vertex on an edge of a cube, by counting the crossed edges before it in the owning block.
  VRECON_HOST_DEVICE int vertex_on(std::int64_t b, int voxel, const CubeEdge& edge) const {
    const int x = (voxel & 7) + (edge.corner & 1);
    const int y = (voxel >> 3 & 7) + (edge.corner >> 1 & 1);
    const int z = (voxel >> 6) + (edge.corner >> 2);
    const int owner = grid.owner(b, x, y, z);
    const std::uint64_t earlier_bits = (std::uint64_t{1} << ((x & 7) + 8 * (y & 7))) - 1;
    return vertex_starts[owner] + blocks[owner].word_starts[kBlockSide * edge.axis + (z & 7)] +
           count_bits(blocks[owner].crossed[edge.axis].words[z & 7] & earlier_bits);
  }
};

}  // namespace vrecon
