#pragma once

#include <cstring>
#include <vrecon/geometry/voxel_grid.hpp>

#include "core/atomics.hpp"

namespace vrecon {

/// A set of the voxels of one block, as one bit each, so that an operation handles 64 voxels at a time. Voxel (x, y, z)
/// is bit x + 8 y of word z.
struct VoxelBits {
  std::array<std::uint64_t, kBlockSide> words{};

  template <class Test>
  VRECON_HOST_DEVICE static VoxelBits where(const float* values, const Test& test) {
    // Testing into bytes lets the compiler use vectors. Multiplying eight such bytes by this number gathers their
    // lowest bits in the top byte of the product.
    constexpr std::uint64_t kGatherBits = 0x0102040810204080U;
    std::array<std::uint8_t, kBlockVoxels> flags{};
    for (int i = 0; i < kBlockVoxels; ++i) flags[i] = test(values[i]) ? 1 : 0;
    std::array<std::uint64_t, 64> rows{};
    memcpy(rows.data(), flags.data(), sizeof rows);
    VoxelBits bits;
    for (unsigned row = 0; row < 64; ++row) {
      const std::uint64_t row_bits = (rows[row] * kGatherBits) >> 56U;
      bits.words[row / 8] |= row_bits << (row % 8 * 8);
    }
    return bits;
  }

  VRECON_HOST_DEVICE bool operator[](int i) const { return (words[i >> 6] >> (i & 63) & 1U) != 0; }
  VRECON_HOST_DEVICE void set(int i, bool value = true) {
    words[i >> 6] = (words[i >> 6] & ~(std::uint64_t{1} << (i & 63))) | std::uint64_t{value} << (i & 63);
  }
  VRECON_HOST_DEVICE bool any() const {
    std::uint64_t all = 0;
    for (const std::uint64_t word : words) all |= word;
    return all != 0;
  }
  VRECON_HOST_DEVICE int count() const {
    int sum = 0;
    for (const std::uint64_t word : words) sum += count_bits(word);
    return sum;
  }

  /// Calls `visit(i)` for each set bit, in order.
  template <class Visit>
  VRECON_HOST_DEVICE void for_each(const Visit& visit) const {
    for (int z = 0; z < kBlockSide; ++z) {
      for (std::uint64_t word = words[z]; word != 0; word &= word - 1) visit(64 * z + lowest_bit(word));
    }
  }

  /// Returns the set in which each voxel has the bit of the voxel after it along `axis`. The last layer takes its bits
  /// from `next`, which is the block after this one.
  VRECON_HOST_DEVICE VoxelBits after(int axis, const VoxelBits& next) const {
    VoxelBits moved;
    for (int z = 0; z < kBlockSide; ++z) {
      if (axis == 0) moved.words[z] = (words[z] & ~kFirstColumn) >> 1U | (next.words[z] & kFirstColumn) << 7U;
      if (axis == 1) moved.words[z] = words[z] >> 8U | next.words[z] << 56U;
      if (axis == 2) moved.words[z] = z < 7 ? words[z + 1] : next.words[0];
    }
    return moved;
  }

  /// Returns the set in which each voxel has the bit of the voxel before it along `axis`. The first layer takes its
  /// bits from `previous`, which is the block before this one.
  VRECON_HOST_DEVICE VoxelBits before(int axis, const VoxelBits& previous) const {
    VoxelBits moved;
    for (int z = 0; z < kBlockSide; ++z) {
      if (axis == 0) moved.words[z] = (words[z] << 1U & ~kFirstColumn) | (previous.words[z] >> 7U & kFirstColumn);
      if (axis == 1) moved.words[z] = words[z] << 8U | previous.words[z] >> 56U;
      if (axis == 2) moved.words[z] = z > 0 ? words[z - 1] : previous.words[7];
    }
    return moved;
  }

  VRECON_HOST_DEVICE VoxelBits operator&(const VoxelBits& other) const { return combine(other, std::bit_and()); }
  VRECON_HOST_DEVICE VoxelBits operator|(const VoxelBits& other) const { return combine(other, std::bit_or()); }
  VRECON_HOST_DEVICE VoxelBits operator^(const VoxelBits& other) const { return combine(other, std::bit_xor()); }
  VRECON_HOST_DEVICE VoxelBits operator~() const {
    return combine(*this, [](std::uint64_t word, std::uint64_t) { return ~word; });
  }

 private:
  static constexpr std::uint64_t kFirstColumn = 0x0101010101010101U;  ///< The bits with x = 0.

  template <class Operation>
  VRECON_HOST_DEVICE VoxelBits combine(const VoxelBits& other, const Operation& operation) const {
    VoxelBits result;
    for (int z = 0; z < kBlockSide; ++z) result.words[z] = operation(words[z], other.words[z]);
    return result;
  }
};

}  // namespace vrecon
