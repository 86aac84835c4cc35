#pragma once

#include "geometry/voxel_bits.hpp"

/// The steps of sample_field. Each takes one block.
namespace vrecon {

struct Sampling {
  struct Block {
    VoxelBits exact;   ///< Voxels that have the field's own values.
    VoxelBits wanted;  ///< Those that get them in this round.
  };

  GridView grid;
  Block* blocks = nullptr;
  VoxelBits* inside = nullptr;
  VoxelBits* foreseen = nullptr;  ///< Exact voxels that interpolation had right, or that it starts from.
  int* starts = nullptr;          ///< The counts of wanted voxels, and then their prefix sums.
};

struct ChooseVoxels : Sampling {
  enum class Rule : std::uint8_t {
    kEverywhere,  ///< Each `stride`th voxel.
    kRefine,      ///< Interpolates from twice the stride, and takes those within `band_m` of the surface.
    kFollow,      ///< The ends of the edges that the surface crosses, unless the other end was foreseen.
  };

  Rule rule = Rule::kEverywhere;
  int stride = 1;
  float band_m = 0;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    Block& block = blocks[b];
    block.wanted = b == 0 ? VoxelBits{} : choose(b) & ~block.exact;
    block.exact = block.exact | block.wanted;
    starts[b] = block.wanted.count();
  }

 private:
  VRECON_HOST_DEVICE VoxelBits choose(std::int64_t b) const {
    if (rule == Rule::kRefine)
      return stride == 4 ? interpolate<4>(b) : stride == 2 ? interpolate<2>(b) : interpolate<1>(b);
    VoxelBits chosen;
    for (int axis = 0; axis < 3 && rule == Rule::kFollow; ++axis) {
      const int next = grid.blocks[b].octet[1 << axis], last = grid.blocks[b].before[axis];
      chosen = chosen | ((inside[b] ^ inside[b].after(axis, inside[next])) & ~foreseen[b].after(axis, foreseen[next])) |
               ((inside[b] ^ inside[b].before(axis, inside[last])) & ~foreseen[b].before(axis, foreseen[last]));
    }
    for (int z = 0; z < kBlockSide && rule == Rule::kEverywhere; z += stride) {
      for (int y = 0; y < kBlockSide; y += stride) {
        for (int x = 0; x < kBlockSide; x += stride) chosen.words[z] |= std::uint64_t{1} << (x + 8 * y);
      }
    }
    return chosen;
  }

  /// It leaves the coarser voxels untouched, since other threads read them.
  template <int Stride>
  VRECON_HOST_DEVICE VoxelBits interpolate(std::int64_t b) const {
    constexpr int kCount = kBlockSide / Stride, kSide = kCount + 1;
    std::array<std::array<std::array<float, kSide>, kSide>, kSide> v;  // NOLINT(*-member-init): filled below.
    for (int z = 0; z < kSide; z += 2) {
      for (int y = 0; y < kSide; y += 2) {
        for (int x = 0; x < kSide; x += 2) v[z][y][x] = grid.at(b, x * Stride, y * Stride, z * Stride);
        for (int x = 1; x < kSide; x += 2) v[z][y][x] = (v[z][y][x - 1] + v[z][y][x + 1]) / 2;
      }
      for (int y = 1; y < kSide; y += 2) {
        for (int x = 0; x < kCount; ++x) v[z][y][x] = (v[z][y - 1][x] + v[z][y + 1][x]) / 2;
      }
    }
    VoxelBits near;
    for (int z = 0; z < kCount; ++z) {
      VRECON_UNROLL
      for (int y = 0; y < kCount; ++y) {
        VRECON_UNROLL
        for (int x = 0; x < kCount; ++x) {
          if ((x | y | z) % 2 == 0) continue;
          const float value = z % 2 == 0 ? v[z][y][x] : (v[z - 1][y][x] + v[z + 1][y][x]) / 2;
          grid[b][Stride * (x + 8 * y + 64 * z)] = value;
          near.words[Stride * z] |= std::uint64_t{fabsf(value) < band_m} << (Stride * (x + 8 * y));
        }
      }
    }
    return near;
  }
};

struct ListVoxels : Sampling {
  Vec3* points_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    Vec3* point = points_m + starts[b];
    blocks[b].wanted.for_each([&](int i) { *point++ = grid.position_m(b, i); });
  }
};

struct StoreDistances : Sampling {
  const float* distances_m = nullptr;
  float tolerance_m = 0;  ///< For being foreseen.
  bool read_all_signs = false;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    const float* distance = distances_m + starts[b];
    blocks[b].wanted.for_each([&](int i) {
      foreseen[b].set(i, fabsf(grid[b][i] - *distance) < tolerance_m);
      inside[b].set(i, (grid[b][i] = *distance++) < 0);
    });
    if (read_all_signs) inside[b] = VoxelBits::where(grid[b], [](float value) { return value < 0; });
  }
};

}  // namespace vrecon
