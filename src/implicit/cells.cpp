#include <vrecon/core/parallel.hpp>
#include <vrecon/implicit/cells.hpp>

namespace vrecon {
namespace {

constexpr int kBlockCells = 64;

}  // namespace

CellSet::CellSet(std::span<const Vec3i> cells) : numbers_(kBlockCells, -1) {
  if (cells.empty()) return;
  Eigen::AlignedBox3i box;
  for (const Vec3i& cell : cells) box.extend(cell);
  first_block_ = shift_down(box.min(), 2);
  block_counts_ = shift_down(box.max(), 2) - first_block_ + Vec3i::Ones();
  blocks_.assign(block_counts_.prod(), 0);
  const CellLookup table = lookup();
  for (const Vec3i& cell : cells) {
    int& start = blocks_[table.block_index(shift_down(cell, 2))];
    if (start == 0) {
      start = int(numbers_.size());
      numbers_.resize(start + kBlockCells, -1);
    }
    int& number = numbers_[start + CellLookup::slot(cell)];
    if (number >= 0) continue;
    number = int(cells_.size());
    cells_.push_back(cell);
  }
}

std::vector<int> CellSet::neighbours() const {
  std::vector<int> found(cells_.size() * kNeighbours);
  parallel_for(size(), FindNeighbours{lookup(), cells_.data(), found.data()});
  return found;
}

CellSet CellSet::coarsen(std::vector<std::int64_t>& slots) const {
  std::vector<Vec3i> parents;
  parents.reserve(cells_.size());
  for (const Vec3i& cell : cells_) parents.push_back(shift_down(cell, 1));
  CellSet coarse(parents);
  const CellLookup table = coarse.lookup();
  slots.resize(cells_.size());
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    slots[i] = 8 * table.find(parents[i]) + (cells_[i] - 2 * parents[i]).dot(Vec3i(1, 2, 4));
  }
  return coarse;
}

std::vector<Box> CellSet::boxes_m() const {
  std::vector<Box> boxes;
  for (std::size_t start = kBlockCells; start < numbers_.size(); start += kBlockCells) {
    Box box;
    for (const int number : std::span(numbers_).subspan(start, kBlockCells)) {
      if (number >= 0) box.extend(cell_center_m(cells_[number]));
    }
    boxes.emplace_back(box.min().array() - kCellM / 2, box.max().array() + kCellM / 2);
  }
  return boxes;
}

}  // namespace vrecon
