#pragma once

#include <vrecon/implicit/observation.hpp>

#include "core/atomics.hpp"

/// GeoNet works on a sparse set of cubic cells. They are stored in blocks of 4 x 4 x 4, with a bit for each cell, so
/// that finding a cell's number takes one look-up and a count of bits.
namespace vrecon {

inline constexpr float kCellM = 0.02f;  ///< Cell (i, j, k) is centred on (i, j, k) times this.
inline constexpr int kNeighbours = 27;  ///< A convolution reads the 3 x 3 x 3 cells around each.
inline constexpr int kOctants = 8;      ///< A cell holds this many of half its size.

VRECON_HOST_DEVICE inline Vec3 in_cells(const Vec3& point_m) { return point_m * (1 / kCellM); }

VRECON_HOST_DEVICE inline Vec3 cell_center_m(const Vec3i& cell) {
  // Eigen takes a scalar by reference, and device code cannot refer to a host constant, so it is copied.
  return float{kCellM} * cell.cast<float>();
}

VRECON_HOST_DEVICE inline Vec3i cell_at(const Vec3& point_m) {
  return floor_int(Vec3(in_cells(point_m).array() + 0.5f));
}

/// Numbers the blocks of a box, and the cells within a block. In both, x runs fastest.
struct BlockTable {
  static constexpr int kSideBits = 2;
  static constexpr int kSide = 1 << kSideBits;          ///< In cells.
  static constexpr int kCells = kSide * kSide * kSide;  ///< As many as a mask has bits.

  Vec3i first = Vec3i::Zero();   ///< The block at the box's lowest corner.
  Vec3i counts = Vec3i::Zero();  ///< Of blocks along each axis.

  static BlockTable around(const Vec3i& first_cell, const Vec3i& last_cell) {
    return {.first = block_of(first_cell), .counts = (block_of(last_cell) - block_of(first_cell)).array() + 1};
  }
  int size() const { return counts.prod(); }

  VRECON_HOST_DEVICE static Vec3i block_of(const Vec3i& cell) { return shift_down(cell, kSideBits); }

  /// Returns a block's number, or -1 if it lies beyond the table.
  VRECON_HOST_DEVICE int index(const Vec3i& block) const {
    const int x = block.x() - first.x(), y = block.y() - first.y(), z = block.z() - first.z();
    const bool none_negative = (x | y | z) >= 0;
    const bool inside = none_negative && x < counts.x() && y < counts.y() && z < counts.z();
    return inside ? (z * counts.y() + y) * counts.x() + x : -1;
  }

  /// The inverse of index().
  VRECON_HOST_DEVICE Vec3i block(int index) const {
    return first + Vec3i(index % counts.x(), index / counts.x() % counts.y(), index / counts.x() / counts.y());
  }

  /// Returns a cell's number within its block, which is also its bit in the block's mask.
  VRECON_HOST_DEVICE static int slot(const Vec3i& cell) {
    constexpr int kLast = kSide - 1;
    return (cell.x() & kLast) + kSide * (cell.y() & kLast) + kSide * kSide * (cell.z() & kLast);
  }

  /// The inverse of block_of() and slot().
  VRECON_HOST_DEVICE static Vec3i cell(const Vec3i& block, int slot) {
    constexpr int kLast = kSide - 1;
    return int{kSide} * block + Vec3i(slot & kLast, (slot >> kSideBits) & kLast, slot >> (2 * kSideBits));
  }

  /// Calls `visit(cell)` for each cell of a block whose bit is set in `mask`, in the order of their slots.
  template <class Visit>
  VRECON_HOST_DEVICE static void for_each_cell(const Vec3i& block, std::uint64_t mask, const Visit& visit) {
    // Each turn takes the lowest bit of the mask, and clears it.
    for (; mask != 0; mask &= mask - 1) visit(cell(block, lowest_bit(mask)));
  }
};

/// A view of a CellSet for kernels, which finds a cell's number from its coordinates.
struct CellLookup {
  BlockTable table;
  const std::uint64_t* masks = nullptr;  ///< Each block has a bit for each of its cells that is in the set.
  const int* starts = nullptr;           ///< The number of each block's first cell.

  /// Returns a cell's number, or -1 if it is not in the set.
  VRECON_HOST_DEVICE int find(const Vec3i& cell) const {
    constexpr int kTopBit = BlockTable::kCells - 1;
    const int index = table.index(BlockTable::block_of(cell));
    if (index < 0) return -1;
    // The shift puts the cell's bit at the top, and drops those of the cells after it.
    const std::uint64_t up_to_cell = masks[index] << (kTopBit - BlockTable::slot(cell));
    return up_to_cell >> kTopBit != 0 ? starts[index] + count_bits(up_to_cell) - 1 : -1;
  }

  VRECON_HOST_DEVICE bool covers(const Vec3& point_m) const { return find(cell_at(point_m)) >= 0; }
};

/// The eight cells around a point, with their weights for trilinear interpolation.
struct Corners {
  std::array<int, 8> cells;
  std::array<float, 8> weights;  ///< A cell that is not in the set has the weight 0 and the number 0.

  VRECON_HOST_DEVICE static Corners around(const Vec3& point_m, const CellLookup& lookup) {
    const Vec3 place = in_cells(point_m);
    const Vec3i base = floor_int(place);
    const Vec3 t = place - base.cast<float>();
    Corners corners{};
    VRECON_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int cell = lookup.find(base + cube_corner(i));
      const float weight =
          ((i & 1) != 0 ? t.x() : 1 - t.x()) * ((i & 2) != 0 ? t.y() : 1 - t.y()) * ((i & 4) != 0 ? t.z() : 1 - t.z());
      corners.cells[i] = cell < 0 ? 0 : cell;
      corners.weights[i] = cell < 0 ? 0 : weight;
    }
    return corners;
  }
};

/// A sparse set of cells on a device. They are numbered block by block, and row i of a feature matrix belongs to cell
/// i. The CPU keeps the masks too, and so never waits for a GPU to count or to coarsen the cells.
class CellSet {
 public:
  CellSet() = default;

  static const CellSet& of(const Observation& observation) { return *observation.cells_; }

  /// Takes a mask for each block of the table.
  CellSet(const BlockTable& table, std::span<const std::uint64_t> masks, Device device);

  /// Takes cells in any order, which may be repeated.
  explicit CellSet(std::span<const Vec3i> cells, Device device = Device::kCpu);

  const Buffer<Vec3i>& cells() const { return cells_; }
  std::int64_t size() const { return cells_.size(); }
  Device device() const { return cells_.device(); }
  CellLookup lookup() const { return {.table = table_, .masks = masks_.data(), .starts = starts_.data()}; }
  Buffer<Vec3> centers_m() const;

  /// Returns, for each cell, the numbers of the 3 x 3 x 3 around it, with x fastest and -1 for those not in the set.
  Buffer<int> neighbours() const;

  /// Returns the parents of these cells: those of twice the size that hold them.
  CellSet coarsen() const;

  /// Returns, for each cell here, its slot among the parents' children: kOctants times its parent's number, plus its
  /// octant.
  Buffer<int> slots_in(const CellSet& coarse) const;

  /// Returns, for each such slot, the number of the cell here that fills it, or -1.
  Buffer<int> children_of(const CellSet& coarse) const;

  /// Returns boxes that together hold every cell, one for each block.
  std::vector<Box> boxes_m() const;

 private:
  BlockTable table_;  ///< The smallest that holds the cells.
  std::vector<std::uint64_t> host_masks_;
  Buffer<std::uint64_t> masks_;
  Buffer<int> starts_;
  Buffer<Vec3i> cells_;
};

}  // namespace vrecon
