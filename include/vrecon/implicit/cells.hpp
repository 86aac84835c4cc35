#pragma once

#include <span>
#include <vector>
#include <vrecon/core/types.hpp>

namespace vrecon {

inline constexpr float kCellM = 0.02f;  ///< Cell (i, j, k) is centred on (i, j, k) times this.
inline constexpr int kNeighbours = 27;

// Eigen takes a scalar by reference, and device code cannot refer to a host constant; hence the copies.
VRECON_HOST_DEVICE inline Vec3 in_cells(const Vec3& point_m) { return point_m / float{kCellM}; }
VRECON_HOST_DEVICE inline Vec3 cell_center_m(const Vec3i& cell) { return float{kCellM} * cell.cast<float>(); }

/// Finds a cell's number from its coordinates, through a dense table of blocks of 4 x 4 x 4 cells.
struct CellLookup {
  Vec3i first_block = Vec3i::Zero(), block_counts = Vec3i::Zero();
  const int* blocks = nullptr;  ///< Where each block's 64 entries start. Empty blocks share the first 64.
  const int* numbers = nullptr;

  /// -1 beyond the table.
  VRECON_HOST_DEVICE int block_index(const Vec3i& block) const {
    const int x = block.x() - first_block.x(), y = block.y() - first_block.y(), z = block.z() - first_block.z();
    const bool inside = (x | y | z) >= 0 && x < block_counts.x() && y < block_counts.y() && z < block_counts.z();
    return inside ? (z * block_counts.y() + y) * block_counts.x() + x : -1;
  }
  VRECON_HOST_DEVICE static int slot(const Vec3i& cell) {
    return (cell.x() & 3) + 4 * (cell.y() & 3) + 16 * (cell.z() & 3);
  }

  /// -1 if the cell is not in the set.
  VRECON_HOST_DEVICE int find(const Vec3i& cell) const {
    const int index = block_index(shift_down(cell, 2));
    return index < 0 ? -1 : numbers[blocks[index] + slot(cell)];
  }
  VRECON_HOST_DEVICE bool covers(const Vec3& point_m) const {
    return find(floor_int(Vec3(in_cells(point_m).array() + 0.5f))) >= 0;
  }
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

/// Lists the 3 x 3 x 3 cells around each cell, x fastest; -1 for those not in the set.
struct FindNeighbours {
  CellLookup lookup;
  const Vec3i* cells = nullptr;
  int* neighbours = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    VRECON_UNROLL
    for (int k = 0; k < kNeighbours; ++k) {
      neighbours[i * kNeighbours + k] = lookup.find(cells[i] + Vec3i(k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1));
    }
  }
};

/// A sparse set of cells, numbered in the order they were first given.
class CellSet {
 public:
  CellSet() = default;
  explicit CellSet(std::span<const Vec3i> cells);

  const std::vector<Vec3i>& cells() const { return cells_; }
  std::int64_t size() const { return std::ssize(cells_); }
  CellLookup lookup() const { return {first_block_, block_counts_, blocks_.data(), numbers_.data()}; }

  /// kNeighbours entries for each cell.
  std::vector<int> neighbours() const;

  /// The cells of twice the size that hold these. `slots` gets, for each cell here, 8 times its parent plus its octant.
  CellSet coarsen(std::vector<std::int64_t>& slots) const;

  /// Boxes that together hold every cell.
  std::vector<Box> boxes_m() const;

 private:
  std::vector<Vec3i> cells_;
  Vec3i first_block_ = Vec3i::Zero(), block_counts_ = Vec3i::Zero();
  std::vector<int> blocks_, numbers_;
};

}  // namespace vrecon
