#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/implicit/carving.hpp>

namespace vrecon {
namespace {

constexpr int kReachBlocks = 4;
constexpr int kUnmeasuredReachBlocks = 14;

/// A flood fill over blocks, one ring at a time.
class Flood {
 public:
  struct Ring {
    std::vector<Vec3i> blocks;
    std::vector<int> steps_left;
  };

  explicit Flood(const Box& box_m) {
    table_.first_block = block_of(box_m.min()).array() - kUnmeasuredReachBlocks;
    table_.block_counts = (block_of(box_m.max()) - table_.first_block).array() + kUnmeasuredReachBlocks + 1;
    visited_.resize(table_.block_counts.prod());
  }

  static Vec3i block_of(const Vec3& point_m) {
    return shift_down(floor_int(Vec3(in_cells(point_m).array() + 0.5f)), 2);
  }

  void visit(const Vec3i& block, int steps_left) {
    const int index = table_.block_index(block);
    if (index < 0 || visited_[index]) return;
    visited_[index] = true;
    next_.blocks.push_back(block);
    next_.steps_left.push_back(steps_left);
  }

  Ring take_ring() { return std::exchange(next_, {}); }

 private:
  CellLookup table_;
  std::vector<bool> visited_;
  Ring next_;
};

/// Adds the cells that are left of one block, and floods on across the faces that they touch.
void spread(const CarveCells& kernel, std::int64_t block, int steps_left, Flood& flood, std::vector<Vec3i>& cells) {
  Eigen::AlignedBox3i box;
  int unmeasured = 0;
  for (std::int64_t i = 64 * block; i < 64 * (block + 1); ++i) {
    if (kernel.states[i] == CellState::kEmpty) continue;
    box.extend(cells.emplace_back(kernel.cell(i)));
    unmeasured += int(kernel.states[i] == CellState::kUnmeasured);
  }
  const bool free_step = unmeasured >= 8;
  if (box.isEmpty() || (steps_left == 0 && !free_step)) return;
  const Vec3i& here = kernel.blocks[block];
  for (int axis = 0; axis < 3; ++axis) {
    if ((box.min()[axis] & 3) == 0) flood.visit(here - Vec3i::Unit(axis), steps_left - int(!free_step));
    if ((box.max()[axis] & 3) == 3) flood.visit(here + Vec3i::Unit(axis), steps_left - int(!free_step));
  }
}

}  // namespace

CellSet carve(std::span<const DepthMap> maps, std::span<const Vec3> points_m) {
  if (points_m.empty()) return {};
  Box box_m;
  for (const Vec3& point : points_m) box_m.extend(point);
  if (!(box_m.sizes().maxCoeff() <= kMaxSceneSpanM)) {
    throw FrameError("what the masks mark is {:.1f} m across; the limit is {:g} m (do they include the room?)",
                     box_m.sizes().maxCoeff(), kMaxSceneSpanM);
  }
  CarveCells kernel{DepthViews(maps)};
  Flood flood(box_m);
  for (const Vec3& point : points_m) flood.visit(Flood::block_of(point), kReachBlocks);
  std::vector<Vec3i> cells;
  std::vector<CellState> states;
  for (Flood::Ring ring = flood.take_ring(); !ring.blocks.empty(); ring = flood.take_ring()) {
    states.resize(64 * ring.blocks.size());
    kernel.blocks = ring.blocks.data();
    kernel.states = states.data();
    parallel_for(std::ssize(states), kernel);
    for (std::int64_t b = 0; b < std::ssize(ring.blocks); ++b) spread(kernel, b, ring.steps_left[b], flood, cells);
    if (cells.size() > kMaxCells) {
      throw FrameError("the subject fills more than {:.0f} cubic metres, the limit (do the masks include the room?)",
                       kMaxCells * kCellM * square(kCellM));
    }
  }
  return CellSet(cells);
}

}  // namespace vrecon
