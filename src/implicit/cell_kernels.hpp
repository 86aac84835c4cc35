#pragma once

#include "core/team.hpp"
#include "implicit/carving.hpp"

/// The steps of carve() and of CellSet.
namespace vrecon {

/// The measured points of every third pixel of every third row; NaN where there is none.
struct ListPoints {
  static constexpr int kStep = 3;

  DepthView view;
  ImageView<Vec3> points_m;

  VRECON_HOST_DEVICE void operator()(int x, int y) const {
    const float z = view.depth_m(kStep * x, kStep * y);
    points_m(x, y) = z > 0 ? view.crop.viewpoint.unproject(float(kStep * x), float(kStep * y), z) : Vec3(NAN, NAN, NAN);
  }
};

struct MeasurePoints {
  struct Result {
    Eigen::Matrix<float, 3, 2> corners_m;
    float floor_m;
  };

  const Vec3* points_m = nullptr;
  int count = 0;
  Result* result = nullptr;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    const Eigen::Matrix<float, 3, 2> corners_m = team_bounds(team, count, points_m);
    const float floor_m =
        team_quantile(team, count, 0.002f, corners_m(1, 0), corners_m(1, 1), [&](int i) { return points_m[i].y(); });
    if (team.leads()) *result = {corners_m, floor_m};
  }
};

/// A flood fill over blocks, one ring at a time.
struct Flood {
  static constexpr int kReachBlocks = 4, kUnmeasuredReachBlocks = 14;
  static constexpr int kUnreached = 1 << 30;

  BlockTable table;
  int* stamps = nullptr;  ///< 8 times the ring that first reached a block, plus the fewest steps that it took.
  int* queue = nullptr;
  int* counts = nullptr;  ///< Of the blocks in the queue, and of the cells that are left.

  VRECON_HOST_DEVICE void visit(const Vec3i& block, int ring, int steps) const {
    const int index = table.index(block);
    if (index >= 0 && atomic_lower(stamps[index], 8 * ring + steps) == kUnreached)
      queue[atomic_add(counts[0], 1)] = index;
  }
};

struct SeedFlood : Flood {
  const Vec3* points_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    if (points_m[i].z() < INFINITY) visit(shift_down(cell_at(points_m[i]), 2), 0, 0);
  }
};

enum class CellState : std::uint8_t {
  kEmpty,
  kPossible,
  kUnmeasured,  ///< Inside two outlines, and on a hole in the depth: dark hair or cloth may be here.
};

/// Takes a row of four cells, of which each block has 16.
struct CarveCells {
  DepthViews views;
  BlockTable table;
  const int* blocks = nullptr;
  CellState* states = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3i block = table.block(blocks[i / 16]);
    for (int x = 0; x < 4; ++x)
      states[4 * i + x] = state_at(cell_center_m(BlockTable::cell(block, 4 * int(i % 16) + x)));
  }

 private:
  VRECON_HOST_DEVICE CellState state_at(const Vec3& center_m) const {
    int outlines = 0;
    bool outside = false, measured = false, hole = false;
    for (int v = 0; v < views.count; ++v) {
      const Vec3 seen = views.all[v].crop.locate(center_m);
      if (seen.z() == 0) continue;
      const int x = round_int(seen.x()), y = round_int(seen.y());
      const float free_m = views.all[v].free_m(x, y);
      if (free_m < kFar && seen.z() < free_m - kFreeMarginM) return CellState::kEmpty;
      outside = outside || free_m == kFar;
      outlines += free_m < kFar ? 1 : 0;
      hole = hole || free_m == 0;
      measured = measured || fabsf(views.all[v].depth_m(x, y) - seen.z()) < kFreeMarginM;
    }
    if (outlines == 0 || (outside && !measured)) return CellState::kEmpty;
    return hole && outlines >= 2 ? CellState::kUnmeasured : CellState::kPossible;
  }
};

/// Notes the cells that are left of one block, and floods on across the faces that they touch.
struct SpreadFlood : Flood {
  const int* blocks = nullptr;
  const CellState* states = nullptr;
  std::uint64_t* masks = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    constexpr std::array<std::uint64_t, 3> kFirstFaces = {0x1111111111111111U, 0x000F000F000F000FU, 0xFFFFU};
    std::uint64_t mask = 0;
    int unmeasured = 0;
    for (int i = 0; i < 64; ++i) {
      mask |= std::uint64_t{states[64 * b + i] != CellState::kEmpty} << i;
      unmeasured += int(states[64 * b + i] == CellState::kUnmeasured);
    }
    masks[blocks[b]] = mask;
    atomic_add(counts[1], count_bits(mask));
    const int stamp = atomic_load(stamps[blocks[b]]), ring = stamp / 8 + 1, steps = stamp % 8 + int(unmeasured < 8);
    const Vec3i here = table.block(blocks[b]);
    for (int axis = 0; axis < 3 && steps <= kReachBlocks; ++axis) {
      if ((mask & kFirstFaces[axis]) != 0) visit(here - cube_corner(1 << axis), ring, steps);
      if ((mask & kFirstFaces[axis] << (3 << 2 * axis)) != 0) visit(here + cube_corner(1 << axis), ring, steps);
    }
  }
};

struct CountCells {
  const std::uint64_t* masks = nullptr;
  int* counts = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const { counts[b] = count_bits(masks[b]); }
};

struct ListCells {
  CellLookup lookup;
  Vec3i* cells = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    if (lookup.masks[b] == 0) return;
    const Vec3i block = lookup.table.block(int(b));
    Vec3i* cell = cells + lookup.starts[b];
    for (std::uint64_t mask = lookup.masks[b]; mask != 0; mask &= mask - 1)
      *cell++ = BlockTable::cell(block, lowest_bit(mask));
  }
};

struct CoarsenBlocks {
  CellLookup fine;
  BlockTable table;
  std::uint64_t* masks = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    const Vec3i first = 2 * table.block(int(b));
    masks[b] = 0;
    for (int octant = 0; octant < 8; ++octant) {
      const int index = fine.table.index(first + cube_corner(octant));
      for (std::uint64_t mask = index < 0 ? 0 : fine.masks[index]; mask != 0; mask &= mask - 1)
        masks[b] |= std::uint64_t{1} << BlockTable::slot(
                        shift_down(BlockTable::cell(cube_corner(octant), lowest_bit(mask)), 1));
    }
  }
};

struct FindParents {
  CellLookup coarse;
  const Vec3i* cells = nullptr;
  int* slots = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3i& cell = cells[i];
    slots[i] = 8 * coarse.find(shift_down(cell, 1)) + (cell.x() & 1) + 2 * (cell.y() & 1) + 4 * (cell.z() & 1);
  }
};

struct FindChildren {
  CellLookup fine;
  const Vec3i* parents = nullptr;
  int* children = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    children[i] = fine.find(2 * parents[i / 8] + cube_corner(int(i % 8)));
  }
};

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
