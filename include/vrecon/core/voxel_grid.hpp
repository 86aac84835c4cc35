#pragma once

#include <span>
#include <unordered_map>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockVoxels = kBlockSide * kBlockSide * kBlockSide;
inline constexpr int kMaxBlocks = 250000;  ///< 512 MB of values.

/// A sparse volume of signed distances, in blocks of 8 x 8 x 8. Voxel (i, j, k) lies at (i, j, k) times voxel_m.
/// Block 0 stands for every block that is not there: all its values are the background.
class VoxelGrid {
 public:
  using Values = std::array<float, kBlockVoxels>;  ///< x runs fastest.

  /// Removes all blocks and keeps the memory. `background` is a distance outside, or NaN for "not known".
  void reset(float voxel_m, float background);

  /// The number of the block at this place, which is added, full of background, if it is new.
  int add(const Vec3i& place);

  /// Adds every block with a voxel in one of the boxes. Beyond kMaxBlocks it empties the grid, and throws an Error
  /// that gives the size needed.
  void add(std::span<const Box> boxes_m);

  /// 0 if there is no such block.
  int find(const Vec3i& place) const;

  /// A block, and those after it, in the order of cube_corner.
  std::array<int, 8> octet(int block) const;

  int size() const { return int(places_.size()); }  ///< Counts block 0.
  float voxel_m() const { return voxel_m_; }
  const std::vector<Vec3i>& places() const { return places_; }
  Values& operator[](std::int64_t block) { return values_[block]; }
  const Values& operator[](std::int64_t block) const { return values_[block]; }

  VRECON_HOST_DEVICE static Vec3i voxel_in_block(int i) { return {i & 7, (i >> 3) & 7, i >> 6}; }
  Vec3 position_m(std::int64_t block, int i) const {
    return voxel_m_ * (kBlockSide * places_[block] + voxel_in_block(i)).cast<float>();
  }

  /// The value at (x, y, z), each from 0 to 8, of the first block of an octet.
  float at(const std::array<int, 8>& octet, int x, int y, int z) const {
    return values_[octet[(x >> 3) + 2 * (y >> 3) + 4 * (z >> 3)]][(x & 7) + 8 * (y & 7) + 64 * (z & 7)];
  }

 private:
  struct Hash {
    std::size_t operator()(const Vec3i& p) const noexcept {
      return std::size_t(p.x()) * 73856093U ^ std::size_t(p.y()) * 19349663U ^ std::size_t(p.z()) * 83492791U;
    }
  };

  int number(const Vec3i& place);  ///< As add(), without the values.

  float voxel_m_ = 0;
  std::vector<Vec3i> places_;
  std::vector<Values> values_;
  std::unordered_map<Vec3i, int, Hash> numbers_;
};

}  // namespace vrecon
