#pragma once

#include <vrecon/core/buffer.hpp>

#include "core/atomics.hpp"

namespace vrecon {

inline constexpr float kCellM = 0.02f;  ///< Cell (i, j, k) is centred on (i, j, k) times this.
inline constexpr int kNeighbours = 27;

// Eigen takes a scalar by reference, and device code cannot refer to a host constant; hence the copies.
VRECON_HOST_DEVICE inline Vec3 in_cells(const Vec3& point_m) { return point_m * (1 / kCellM); }
VRECON_HOST_DEVICE inline Vec3 cell_center_m(const Vec3i& cell) { return float{kCellM} * cell.cast<float>(); }
VRECON_HOST_DEVICE inline Vec3i cell_at(const Vec3& point_m) {
  return floor_int(Vec3(in_cells(point_m).array() + 0.5f));
}

/// A box of blocks of 4 x 4 x 4 cells. In a block, and among the blocks, x runs fastest.
struct BlockTable {
  Vec3i first = Vec3i::Zero(), counts = Vec3i::Zero();

  static BlockTable around(const Vec3i& first_cell, const Vec3i& last_cell) {
    return {shift_down(first_cell, 2), (shift_down(last_cell, 2) - shift_down(first_cell, 2)).array() + 1};
  }
  int size() const { return counts.prod(); }

  /// -1 beyond the table.
  VRECON_HOST_DEVICE int index(const Vec3i& block) const {
    const int x = block.x() - first.x(), y = block.y() - first.y(), z = block.z() - first.z();
    const bool inside = (x | y | z) >= 0 && x < counts.x() && y < counts.y() && z < counts.z();
    return inside ? (z * counts.y() + y) * counts.x() + x : -1;
  }
  VRECON_HOST_DEVICE Vec3i block(int index) const {
    return first + Vec3i(index % counts.x(), index / counts.x() % counts.y(), index / counts.x() / counts.y());
  }
  VRECON_HOST_DEVICE static int slot(const Vec3i& cell) {
    return (cell.x() & 3) + 4 * (cell.y() & 3) + 16 * (cell.z() & 3);
  }
  VRECON_HOST_DEVICE static Vec3i cell(const Vec3i& block, int slot) {
    return 4 * block + Vec3i(slot & 3, (slot >> 2) & 3, slot >> 4);
  }
};

/// Finds a cell's number from its coordinates.
struct CellLookup {
  BlockTable table;
  const std::uint64_t* masks = nullptr;  ///< For each block, a bit for each cell that is in the set.
  const int* starts = nullptr;           ///< The number of its first.

  /// -1 if the cell is not in the set.
  VRECON_HOST_DEVICE int find(const Vec3i& cell) const {
    const int index = table.index(shift_down(cell, 2));
    if (index < 0) return -1;
    const std::uint64_t up_to = masks[index] << (63 - BlockTable::slot(cell));
    return up_to >> 63U != 0 ? starts[index] + count_bits(up_to) - 1 : -1;
  }
  VRECON_HOST_DEVICE bool covers(const Vec3& point_m) const { return find(cell_at(point_m)) >= 0; }
};

/// The eight cells around a point, for trilinear interpolation.
struct Corners {
  std::array<int, 8> cells;
  std::array<float, 8> weights;  ///< 0 for a cell that is not in the set, whose number is then 0.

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

/// A sparse set of cells on a device, numbered block by block.
class CellSet {
 public:
  CellSet() = default;
  CellSet(const BlockTable& table, Buffer<std::uint64_t> masks);
  explicit CellSet(std::span<const Vec3i> cells, Device device = Device::kCpu);

  const Buffer<Vec3i>& cells() const { return cells_; }
  std::int64_t size() const { return cells_.size(); }
  Device device() const { return cells_.device(); }
  CellLookup lookup() const { return {table_, masks_.data(), starts_.data()}; }
  Buffer<Vec3> centers_m() const;

  /// For each cell, the 3 x 3 x 3 around it, x fastest; -1 for those not in the set.
  Buffer<int> neighbours() const;

  /// The cells of twice the size that hold these.
  CellSet coarsen() const;
  Buffer<int> slots_in(const CellSet& coarse) const;     ///< For each cell here, 8 times its parent plus its octant.
  Buffer<int> children_of(const CellSet& coarse) const;  ///< For each such slot, the cell here, or -1.

  /// Boxes that together hold every cell.
  std::vector<Box> boxes_m() const;

 private:
  BlockTable table_;
  Buffer<std::uint64_t> masks_;
  Buffer<int> starts_;
  Buffer<Vec3i> cells_;
};

}  // namespace vrecon
