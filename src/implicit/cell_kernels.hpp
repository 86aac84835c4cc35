#pragma once

#include "implicit/cells.hpp"

/// The kernels of CellSet.
namespace vrecon {

struct ListCells {
  CellLookup lookup;
  Vec3i* cells = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    if (lookup.masks[b] == 0) return;
    const Vec3i block = lookup.table.block(int(b));
    Vec3i* cell = cells + lookup.starts[b];
    BlockTable::for_each_cell(block, lookup.masks[b], [&](const Vec3i& found) { *cell++ = found; });
  }
};

/// Computes one entry of CellSet::slots_in.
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

/// Computes one entry of CellSet::children_of.
struct FindChildren {
  CellLookup fine;
  const Vec3i* parents = nullptr;
  int* children = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    children[i] = fine.find(2 * parents[i / kOctants] + cube_corner(int(i % kOctants)));
  }
};

/// Looks up the 3 x 3 x 3 cells around one cell.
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

struct FindCenters {
  const Vec3i* cells = nullptr;
  Vec3* centers_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { centers_m[i] = cell_center_m(cells[i]); }
};

}  // namespace vrecon
