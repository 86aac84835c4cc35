#pragma once

#include <unordered_map>
#include <vrecon/core/buffer.hpp>

namespace vrecon {

/// The number of voxels along each side of a block. The bit operations on voxel indices rely on its being 8.
inline constexpr int kBlockSide = 8;

inline constexpr int kBlockVoxels = kBlockSide * kBlockSide * kBlockSide;

/// The most blocks that a grid may have, which come to 512 MB of values.
inline constexpr int kMaxBlocks = 250000;

/// Returns the coordinates within its block of voxel `i`, where i = x + 8 y + 64 z.
VRECON_HOST_DEVICE inline Vec3i voxel_in_block(int i) { return {i & 7, (i >> 3) & 7, i >> 6}; }

/// Returns the position of voxel `i` of the block at `place`, which is counted in blocks.
VRECON_HOST_DEVICE inline Vec3 voxel_position_m(const Vec3i& place, int i, float voxel_m) {
  return voxel_m * (int{kBlockSide} * place + voxel_in_block(i)).cast<float>();
}

/// A block's place and its neighbours, so that kernels need no hash table. A missing neighbour is block 0.
struct BlockLinks {
  Vec3i place = Vec3i::Zero();  ///< The block's coordinates, counted in blocks.
  std::array<int, 8> octet{};   ///< Entry i is the block at place + cube_corner(i), so entry 0 is this block.
  std::array<int, 3> before{};  ///< The previous block along each axis.
};

/// A view of a VoxelGrid for kernels, which does not own its memory.
struct GridView {
  const BlockLinks* blocks = nullptr;
  float* values = nullptr;  ///< The voxels of all blocks, one block after another.
  float voxel_m = 0;        ///< The distance between neighbouring voxels.

  /// Returns the kBlockVoxels values of a block.
  VRECON_HOST_DEVICE float* operator[](std::int64_t block) const { return values + block * kBlockVoxels; }

  /// Returns the position of voxel `i` of a block.
  VRECON_HOST_DEVICE Vec3 position_m(std::int64_t block, int i) const {
    return voxel_position_m(blocks[block].place, i, voxel_m);
  }

  /// Returns the block that holds voxel (x, y, z) of `block`. Each coordinate runs from 0 to 8, where 8 lies in the
  /// next block.
  VRECON_HOST_DEVICE int owner(std::int64_t block, int x, int y, int z) const {
    return blocks[block].octet[(x >> 3) + 2 * (y >> 3) + 4 * (z >> 3)];
  }

  /// Returns the value of voxel (x, y, z) of a block, with coordinates as in owner().
  VRECON_HOST_DEVICE float at(std::int64_t block, int x, int y, int z) const {
    return (*this)[owner(block, x, y, z)][(x & 7) + 8 * (y & 7) + 64 * (z & 7)];
  }
};

/// A sparse volume of signed distances, in hashed blocks of 8 x 8 x 8 voxels. Voxel (i, j, k) lies at (i, j, k) times
/// voxel_m(). Blocks are numbered in the order they were added. Block 0 stands for every block that is not there, and
/// all its values are the background. The values lie on a device, while the list of blocks stays on the CPU.
class VoxelGrid {
 public:
  /// Removes all blocks and sets the voxel size. `background` is a positive distance, or NaN for "not known".
  void reset(float voxel_m, float background, Device device = Device::kCpu);

  /// Returns the number of the block at this place. If there is none, it adds one that is full of background.
  int add(const Vec3i& place);

  /// Adds a block at each of these places that has none.
  void add(std::span<const Vec3i> places);

  /// Adds every block with a voxel in one of the boxes. Beyond kMaxBlocks it empties the grid, and throws an Error
  /// that gives the size needed.
  void add(std::span<const Box> boxes_m);

  /// Returns the number of the block at this place, or 0 if there is none.
  int find(const Vec3i& place) const;

  /// Includes block 0.
  int size() const { return int(places_.size()); }

  Device device() const { return values_.device(); }

  float voxel_m() const { return voxel_m_; }

  /// Returns the coordinates of each block, counted in blocks.
  const std::vector<Vec3i>& places() const { return places_; }

  /// Returns the position of voxel `i` of a block.
  Vec3 position_m(std::int64_t block, int i) const { return voxel_position_m(places_[block], i, voxel_m_); }

  /// Returns the values of a block. Throws an Error if they are on a GPU.
  std::span<float> operator[](std::int64_t block) { return {&values_[block * kBlockVoxels], kBlockVoxels}; }

  /// Returns a view for kernels, which is valid until a block is added.
  GridView view();

 private:
  /// The spatial hash of Teschner et al. 2003.
  struct Hash {
    std::size_t operator()(const Vec3i& p) const noexcept {
      return std::size_t(p.x()) * 73856093U ^ std::size_t(p.y()) * 19349663U ^ std::size_t(p.z()) * 83492791U;
    }
  };

  /// Returns the number of the block at this place, listing it if it is new. Call grow() afterwards.
  int number(const Vec3i& place);

  /// Gives values to the blocks that were listed since the last call.
  void grow() { values_.resize(std::int64_t{size()} * kBlockVoxels, background_); }

  float voxel_m_ = 0, background_ = 0;
  std::vector<Vec3i> places_;
  std::unordered_map<Vec3i, int, Hash> numbers_;
  Buffer<float> values_;
  Buffer<BlockLinks> links_;  ///< Built by view() when blocks have been added.
};

}  // namespace vrecon
