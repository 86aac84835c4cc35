#pragma once

#include "implicit/cells.hpp"

/// These are the kernels of CellSet.
namespace vrecon {

/// This kernel counts the cells of one block.
struct CountCells {
  const std::uint64_t* masks = nullptr;
  int* counts = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const { counts[b] = count_bits(masks[b]); }
};

/// This kernel writes the coordinates of one block's cells, at their numbers.
struct ListCells {
  CellLookup lookup;
  Vec3i* cells = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    if (lookup.masks[b] == 0) return;
    const Vec3i block = lookup.table.block(int(b));
    Vec3i* cell = cells + lookup.starts[b];
    // Each turn takes the lowest bit of the mask, and clears it.
    for (std::uint64_t mask = lookup.masks[b]; mask != 0; mask &= mask - 1)
      *cell++ = BlockTable::cell(block, lowest_bit(mask));
  }
};

/// This kernel makes the mask of one coarse block from the eight fine blocks that it covers.
struct CoarsenBlocks {
  CellLookup fine;
  BlockTable table;
  std::uint64_t* masks = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    const Vec3i first = 2 * table.block(int(b));
    masks[b] = 0;
    for (int octant = 0; octant < kOctants; ++octant) {
      const int index = fine.table.index(first + cube_corner(octant));
      if (index < 0) continue;
      for (std::uint64_t mask = fine.masks[index]; mask != 0; mask &= mask - 1) {
        const Vec3i child = BlockTable::cell(cube_corner(octant), lowest_bit(mask));
        masks[b] |= std::uint64_t{1} << BlockTable::slot(shift_down(child, 1));
      }
    }
  }
};

/// This kernel computes one entry of CellSet::slots_in.
struct FindParents {
  CellLookup coarse;
  const Vec3i* cells = nullptr;
  int* slots = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3i& cell = cells[i];
    const int octant = (cell.x() & 1) + 2 * (cell.y() & 1) + 4 * (cell.z() & 1);
    slots[i] = kOctants * coarse.find(shift_down(cell, 1)) + octant;
  }
};

/// This kernel computes one entry of CellSet::children_of.
struct FindChildren {
  CellLookup fine;
  const Vec3i* parents = nullptr;
  int* children = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    children[i] = fine.find(2 * parents[i / kOctants] + cube_corner(int(i % kOctants)));
  }
};

/// This kernel looks up the 3 x 3 x 3 cells around one cell.
struct FindNeighbours {
  CellLookup lookup;
  const Vec3i* cells = nullptr;
  int* neighbours = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3i cell = cells[i];
    VRECON_UNROLL
    for (int k = 0; k < kNeighbours; ++k)
      neighbours[i * kNeighbours + k] = lookup.find(cell + Vec3i(k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1));
  }
};

/// This kernel finds one cell's centre.
struct FindCenters {
  const Vec3i* cells = nullptr;
  Vec3* centers_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { centers_m[i] = cell_center_m(cells[i]); }
};

}  // namespace vrecon
