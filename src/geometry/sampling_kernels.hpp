#pragma once

#include "geometry/voxel_bits.hpp"

/// The kernels of one round of sample_field(), whose index is a block. ChooseVoxels picks the voxels to evaluate,
/// ListVoxels writes their positions for the field, and StoreDistances puts the field's answers into the grid.
namespace vrecon {

/// What the three kernels share. Each array has an entry for each block.
struct FieldSampling {
  struct Block {
    VoxelBits exact;   ///< Voxels that have the field's own values.
    VoxelBits wanted;  ///< Voxels that get them in this round.
  };

  GridView grid;
  Block* blocks = nullptr;
  VoxelBits* inside = nullptr;     ///< Negative voxels.
  VoxelBits* predicted = nullptr;  ///< Exact voxels that interpolation predicted well, and coarse ones.
  int* starts = nullptr;           ///< The counts of wanted voxels, and then their prefix sums.
};

/// Picks the voxels of a block at which the field is evaluated in this round.
struct ChooseVoxels : FieldSampling {
  enum class Rule : std::uint8_t {
    kEverywhere,  ///< Every voxel whose coordinates are multiples of `stride`.
    kRefine,      ///< Those within `band_m` of the surface, once they are interpolated from twice the stride.
    kFollow,      ///< Each end of an edge that the surface crosses, unless the other end was well predicted.
  };

  Rule rule = Rule::kEverywhere;
  int stride = 1;  ///< The level's spacing in voxels: 8, 4, 2 or 1.
  float band_m = 0;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    Block& block = blocks[b];
    block.wanted = b == 0 ? VoxelBits{} : choose(b) & ~block.exact;
    starts[b] = block.wanted.count();
  }

 private:
  VRECON_HOST_DEVICE VoxelBits choose(std::int64_t b) const {
    if (rule == Rule::kEverywhere) return lattice();
    if (rule == Rule::kFollow) return ends_of_crossed_edges(b);
    if (stride == 4) return interpolate<4>(b);
    if (stride == 2) return interpolate<2>(b);
    return interpolate<1>(b);
  }

  VRECON_HOST_DEVICE VoxelBits lattice() const {
    VoxelBits chosen;
    for (int z = 0; z < kBlockSide; z += stride) {
      for (int y = 0; y < kBlockSide; y += stride) {
        for (int x = 0; x < kBlockSide; x += stride) chosen.words[z] |= std::uint64_t{1} << (x + 8 * y);
      }
    }
    return chosen;
  }

  VRECON_HOST_DEVICE VoxelBits ends_of_crossed_edges(std::int64_t b) const {
    VoxelBits chosen;
    for (int axis = 0; axis < 3; ++axis) {
      const int next = grid.blocks[b].octet[1 << axis], previous = grid.blocks[b].before[axis];
      const VoxelBits crossed_after = inside[b] ^ inside[b].after(axis, inside[next]);
      const VoxelBits crossed_before = inside[b] ^ inside[b].before(axis, inside[previous]);
      chosen = chosen | (crossed_after & ~predicted[b].after(axis, predicted[next])) |
               (crossed_before & ~predicted[b].before(axis, predicted[previous]));
    }
    return chosen;
  }

  /// Fills in the voxels at this stride by trilinear interpolation from those at twice the stride, and returns the ones
  /// that fall within the band. It does not write the coarser voxels, since other threads read them.
  template <int Stride>
  VRECON_HOST_DEVICE VoxelBits interpolate(std::int64_t b) const {
    constexpr int kCount = kBlockSide / Stride, kSide = kCount + 1;
    // v[z][y][x] holds the block at this stride, and the first layer of the next blocks. The even layers in z are
    // filled first, along x and then along y. The odd layers are averaged from them as they are stored.
    std::array<std::array<std::array<float, kSide>, kSide>, kSide> v;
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
          const bool is_coarse = (x | y | z) % 2 == 0;
          if (is_coarse) continue;
          const float value = z % 2 == 0 ? v[z][y][x] : (v[z - 1][y][x] + v[z + 1][y][x]) / 2;
          grid[b][Stride * (x + 8 * y + 64 * z)] = value;
          near.words[Stride * z] |= std::uint64_t{fabsf(value) < band_m} << (Stride * (x + 8 * y));
        }
      }
    }
    return near;
  }
};

/// Writes the positions of a block's wanted voxels. If there is no room for them, they are left for a later round.
struct ListVoxels : FieldSampling {
  Vec3* points_m = nullptr;
  std::int64_t room = 0;  ///< For the points of all blocks together.
  int* listed = nullptr;  ///< Counts the points.

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    if (starts[b + 1] == starts[b]) return;
    if (starts[b + 1] > room) {
      blocks[b].wanted = {};
      return;
    }
    atomic_add(*listed, starts[b + 1] - starts[b]);
    Vec3* point = points_m + starts[b];
    blocks[b].wanted.for_each([&](int i) { *point++ = grid.position_m(b, i); });
  }
};

struct StoreDistances : FieldSampling {
  const float* distances_m = nullptr;  ///< In the order in which ListVoxels wrote the points.
  float tolerance_m = 0;               ///< A voxel was well predicted if its value changes by less than this.
  bool read_all_signs = false;         ///< Also brings `inside` up to date for interpolated voxels.

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    blocks[b].exact = blocks[b].exact | blocks[b].wanted;
    int point = starts[b];
    blocks[b].wanted.for_each([&](int i) {
      predicted[b].set(i, fabsf(grid[b][i] - distances_m[point]) < tolerance_m);
      grid[b][i] = distances_m[point++];
      inside[b].set(i, grid[b][i] < 0);
    });
    if (read_all_signs) inside[b] = VoxelBits::where(grid[b], [](float value) { return value < 0; });
  }
};

}  // namespace vrecon
