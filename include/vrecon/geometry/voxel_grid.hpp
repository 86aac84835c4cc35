#pragma once

#include <unordered_map>
#include <vrecon/core/buffer.hpp>

namespace vrecon {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockVoxels = kBlockSide * kBlockSide * kBlockSide;
inline constexpr int kMaxBlocks = 250000;  ///< 512 MB of values.

/// x runs fastest.
VRECON_HOST_DEVICE inline Vec3i voxel_in_block(int i) { return {i & 7, (i >> 3) & 7, i >> 6}; }
VRECON_HOST_DEVICE inline Vec3 voxel_position_m(const Vec3i& place, int i, float voxel_m) {
  return voxel_m * (int{kBlockSide} * place + voxel_in_block(i)).cast<float>();
}

/// Where a block lies, and which lie beside it.
struct BlockLinks {
  Vec3i place = Vec3i::Zero();
  std::array<int, 8> octet{};   ///< Itself and those after it, in the order of cube_corner.
  std::array<int, 3> before{};  ///< By axis.
};

/// A VoxelGrid as kernels hold it.
struct GridView {
  const BlockLinks* blocks = nullptr;
  float* values = nullptr;
  float voxel_m = 0;

  VRECON_HOST_DEVICE float* operator[](std::int64_t block) const { return values + block * kBlockVoxels; }
  VRECON_HOST_DEVICE Vec3 position_m(std::int64_t block, int i) const {
    return voxel_position_m(blocks[block].place, i, voxel_m);
  }

  /// The value at (x, y, z), each from 0 to 8, of a block.
  VRECON_HOST_DEVICE float at(std::int64_t block, int x, int y, int z) const {
    return (*this)[blocks[block].octet[(x >> 3) + 2 * (y >> 3) + 4 * (z >> 3)]][(x & 7) + 8 * (y & 7) + 64 * (z & 7)];
  }
};

/// A sparse volume of signed distances, in blocks of 8 x 8 x 8. Voxel (i, j, k) lies at (i, j, k) times voxel_m.
/// Block 0 stands for every block that is not there: all its values are the background. The values lie on a device; the
/// CPU keeps the list of blocks.
class VoxelGrid {
 public:
  /// Removes all blocks. `background` is a distance outside, or NaN for "not known".
  void reset(float voxel_m, float background, Device device = Device::kCpu);

  /// The number of the block at this place, which is added, full of background, if it is new.
  int add(const Vec3i& place);
  void add(std::span<const Vec3i> places);

  /// Adds every block with a voxel in one of the boxes. Beyond kMaxBlocks it empties the grid, and throws an Error
  /// that gives the size needed.
  void add(std::span<const Box> boxes_m);

  /// 0 if there is no such block.
  int find(const Vec3i& place) const;

  int size() const { return int(places_.size()); }  ///< Counts block 0.
  Device device() const { return values_.device(); }
  float voxel_m() const { return voxel_m_; }
  const std::vector<Vec3i>& places() const { return places_; }
  Vec3 position_m(std::int64_t block, int i) const { return voxel_position_m(places_[block], i, voxel_m_); }
  std::span<float> operator[](std::int64_t block) { return {&values_[block * kBlockVoxels], kBlockVoxels}; }

  /// It holds until a block is added.
  GridView view();

 private:
  struct Hash {
    std::size_t operator()(const Vec3i& p) const noexcept {
      return std::size_t(p.x()) * 73856093U ^ std::size_t(p.y()) * 19349663U ^ std::size_t(p.z()) * 83492791U;
    }
  };

  int number(const Vec3i& place);  ///< As add(), without the values.
  void grow() { values_.resize(std::int64_t{size()} * kBlockVoxels, background_); }

  float voxel_m_ = 0, background_ = 0;
  std::vector<Vec3i> places_;
  std::unordered_map<Vec3i, int, Hash> numbers_;
  Buffer<float> values_;
  Buffer<BlockLinks> links_;
};

}  // namespace vrecon
