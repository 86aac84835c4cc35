#pragma once

#include "core/pixels.hpp"
#include "core/team.hpp"
#include "implicit/carving.hpp"

/// The steps of carve(). It does not test all of space, but floods outward from the measured points, a block of cells
/// at a time, for as long as cells are left.
namespace vrecon {

/// Unprojects every third pixel of every third row. A pixel without depth gives NaN.
struct ListPoints {
  static constexpr int kStep = 3;

  DepthView view;
  ImageView<Vec3> points_m;

  VRECON_HOST_DEVICE void operator()(int x, int y) const {
    const float z = view.depth_m(kStep * x, kStep * y);
    points_m(x, y) = z > 0 ? view.crop.viewpoint.unproject(float(kStep * x), float(kStep * y), z) : Vec3(NAN, NAN, NAN);
  }
};

/// Finds the box around the points, and the height of the floor under them.
struct MeasurePoints {
  struct Result {
    Eigen::Matrix<float, 3, 2> corners_m;  ///< The box's lowest and highest corner.
    float floor_m;
  };

  const Vec3* points_m = nullptr;
  int count = 0;
  Result* result = nullptr;

  template <class Team>
  VRECON_HOST_DEVICE void operator()(const Team& team) const {
    constexpr float kOutlierShare = 0.002f;  // This share of the points may lie below the floor.
    const Eigen::Matrix<float, 3, 2> corners_m = team_bounds(team, count, points_m);
    const float floor_m = team_quantile(team, count, kOutlierShare, corners_m(1, 0), corners_m(1, 1),
                                        [&](int i) { return points_m[i].y(); });
    if (team.leads()) *result = {.corners_m = corners_m, .floor_m = floor_m};
  }
};

/// The state of a breadth-first flood fill over blocks. Leaving a block costs one step, unless that block lies in a
/// hole in the depth.
struct Flood {
  static constexpr int kReachBlocks = 4;             ///< The flood takes at most this many steps, of 8 cm each.
  static constexpr int kUnmeasuredReachBlocks = 14;  ///< In blocks, the furthest that it goes beyond the points' box.

  /// A block's stamp is kStampsPerRing times the ring that first reached it, plus the steps that it took. One atomic
  /// minimum then keeps the earliest ring, and the fewest steps within that ring.
  static constexpr int kStampsPerRing = 8;
  static constexpr int kUnreached = 1 << 30;
  static constexpr int kRowsPerBlock = BlockTable::kCells / BlockTable::kSide;

  struct Counts {
    int queued_blocks = 0;
    int kept_cells = 0;
    int ring_start = 0;   ///< The ring that is being carved starts here in the queue.
    int ring_blocks = 0;  ///< Its number of blocks, ...
    int ring_rows = 0;    ///< ... and of rows of cells.

    bool is_done() const { return ring_start + ring_blocks == queued_blocks; }
  };

  BlockTable table;
  int* stamps = nullptr;  ///< One for each block of the table.
  int* queue = nullptr;   ///< The blocks that were reached, ring after ring.
  Counts* counts = nullptr;
  std::uint64_t* masks = nullptr;  ///< Each block of the table has a bit for each cell that is left.
  int* unmeasured = nullptr;       ///< Each also has a count of its cells that are CellState::kUnmeasured.

  /// Returns the number in the table of the ring's i-th block.
  VRECON_HOST_DEVICE int in_ring(std::int64_t i) const { return queue[counts->ring_start + i]; }

  /// Stamps a block, and queues it if it is reached for the first time.
  VRECON_HOST_DEVICE void visit(const Vec3i& block, int ring, int steps) const {
    const int index = table.index(block);
    if (index >= 0 && atomic_min(stamps[index], kStampsPerRing * ring + steps) == kUnreached)
      queue[atomic_add(counts->queued_blocks, 1)] = index;
  }
};

struct SeedFlood {
  Flood flood;
  const Vec3* points_m = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const bool measured = points_m[i].z() < INFINITY;
    if (measured) flood.visit(BlockTable::block_of(cell_at(points_m[i])), 0, 0);
  }
};

/// With a single index, makes the next ring of all blocks that were queued since the last. The ring is empty once too
/// many cells are left.
struct StartRing {
  Flood flood;

  VRECON_HOST_DEVICE void operator()(std::int64_t /*index*/) const {
    Flood::Counts& counts = *flood.counts;
    counts.ring_start += counts.ring_blocks;
    counts.ring_blocks = counts.kept_cells > kMaxCells ? 0 : counts.queued_blocks - counts.ring_start;
    counts.ring_rows = Flood::kRowsPerBlock * counts.ring_blocks;
  }
};

enum class CellState : std::uint8_t {
  kEmpty,
  kPossible,    ///< The subject may be here.
  kUnmeasured,  ///< The cell is inside two outlines, and on a hole in the depth, so dark hair or cloth may be here.
};

/// Records the cells that are left in one row of one of the ring's blocks.
struct CarveCells {
  DepthViews views;
  Flood flood;

  VRECON_HOST_DEVICE void operator()(std::int64_t row) const {
    const int index = flood.in_ring(row / Flood::kRowsPerBlock);
    const Vec3i block = flood.table.block(index);
    const int first_slot = BlockTable::kSide * int(row % Flood::kRowsPerBlock);
    std::uint64_t mask = 0;
    int unmeasured = 0;
    for (int slot = first_slot; slot < first_slot + BlockTable::kSide; ++slot) {
      const CellState state = state_at(cell_center_m(BlockTable::cell(block, slot)));
      mask |= std::uint64_t{state != CellState::kEmpty} << slot;
      unmeasured += int(state == CellState::kUnmeasured);
    }
    if (mask != 0) atomic_or(flood.masks[index], mask);
    if (unmeasured != 0) atomic_add(flood.unmeasured[index], unmeasured);
  }

 private:
  VRECON_HOST_DEVICE CellState state_at(const Vec3& center_m) const {
    int outlines_around = 0;
    bool outside_a_mask = false, on_a_surface = false, on_a_hole = false;
    for (int v = 0; v < views.count; ++v) {
      const Vec3 projected = views.all[v].crop.locate(center_m);
      if (projected.z() == 0) continue;
      const int x = nearest_px(projected.x()), y = nearest_px(projected.y());
      const float free_m = views.all[v].free_m(x, y);
      const bool seen_through = free_m < kFar && projected.z() < free_m - kFreeMarginM;
      if (seen_through) return CellState::kEmpty;
      outside_a_mask = outside_a_mask || free_m == kFar;
      outlines_around += free_m < kFar ? 1 : 0;
      on_a_hole = on_a_hole || free_m == 0;
      on_a_surface = on_a_surface || fabsf(views.all[v].depth_m(x, y) - projected.z()) < kFreeMarginM;
    }
    if (outlines_around == 0 || (outside_a_mask && !on_a_surface)) return CellState::kEmpty;
    return on_a_hole && outlines_around >= 2 ? CellState::kUnmeasured : CellState::kPossible;
  }
};

/// Floods on from one of the ring's blocks, across those of its faces that its cells touch.
struct SpreadFlood {
  Flood flood;

  VRECON_HOST_DEVICE void operator()(std::int64_t b) const {
    // The bits of the cells on a block's low face along x, y and z.
    constexpr std::array<std::uint64_t, 3> kLowFaces = {0x1111111111111111U, 0x000F000F000F000FU, 0xFFFFU};
    constexpr int kHoleCells = 8;  // A block with this many unmeasured cells lies in a hole.

    const int index = flood.in_ring(b);
    const std::uint64_t mask = flood.masks[index];
    atomic_add(flood.counts->kept_cells, count_bits(mask));

    const int stamp = atomic_load(flood.stamps[index]);
    const int ring = stamp / Flood::kStampsPerRing + 1;
    const int steps = stamp % Flood::kStampsPerRing + int(flood.unmeasured[index] < kHoleCells);
    if (steps > Flood::kReachBlocks) return;
    const Vec3i here = flood.table.block(index);
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3i along = cube_corner(1 << axis);
      const int slot_stride = 1 << (BlockTable::kSideBits * axis);
      const std::uint64_t high_face = kLowFaces[axis] << ((BlockTable::kSide - 1) * slot_stride);
      if ((mask & kLowFaces[axis]) != 0) flood.visit(here - along, ring, steps);
      if ((mask & high_face) != 0) flood.visit(here + along, ring, steps);
    }
  }
};

}  // namespace vrecon
