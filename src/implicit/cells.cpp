#include "core/launch.hpp"
#include "implicit/cell_kernels.hpp"

namespace vrecon {

CellSet::CellSet(const BlockTable& table, Buffer<std::uint64_t> masks)
    : table_(table), masks_(std::move(masks)), starts_(masks_.device(), masks_.size() + 1) {
  launch(masks_.device(), masks_.size(), CountCells{.masks = masks_.data(), .counts = starts_.data()});
  cells_ = {masks_.device(), prefix_sum(starts_)};
  launch(device(), masks_.size(), ListCells{.lookup = lookup(), .cells = cells_.data()});
}

CellSet::CellSet(std::span<const Vec3i> cells, Device device) {
  Eigen::AlignedBox3i box;
  for (const Vec3i& cell : cells) box.extend(cell);
  const BlockTable table = cells.empty() ? BlockTable{} : BlockTable::around(box.min(), box.max());
  std::vector<std::uint64_t> masks(table.size());
  for (const Vec3i& cell : cells)
    masks[table.index(BlockTable::block_of(cell))] |= std::uint64_t{1} << BlockTable::slot(cell);
  *this = {table, {device, masks}};
}

Buffer<Vec3> CellSet::centers_m() const {
  Buffer<Vec3> found(device(), size());
  launch(device(), size(), FindCenters{.cells = cells_.data(), .centers_m = found.data()});
  return found;
}

Buffer<int> CellSet::neighbours() const {
  Buffer<int> found(device(), size() * kNeighbours);
  launch(device(), size(), FindNeighbours{.lookup = lookup(), .cells = cells_.data(), .neighbours = found.data()});
  return found;
}

CellSet CellSet::coarsen() const {
  // A fine block is two coarse cells wide.
  const BlockTable table = BlockTable::around(2 * table_.first, 2 * (table_.first + table_.counts).array() - 1);
  Buffer<std::uint64_t> masks(device(), table.size());
  launch(device(), masks.size(), CoarsenBlocks{.fine = lookup(), .table = table, .masks = masks.data()});
  return {table, std::move(masks)};
}

Buffer<int> CellSet::slots_in(const CellSet& coarse) const {
  Buffer<int> found(device(), size());
  launch(device(), size(), FindParents{.coarse = coarse.lookup(), .cells = cells_.data(), .slots = found.data()});
  return found;
}

Buffer<int> CellSet::children_of(const CellSet& coarse) const {
  Buffer<int> found(device(), kOctants * coarse.size());
  launch(device(), found.size(),
         FindChildren{.fine = lookup(), .parents = coarse.cells_.data(), .children = found.data()});
  return found;
}

std::vector<Box> CellSet::boxes_m() const {
  std::vector<Box> boxes;
  Vec3i block = Vec3i::Zero();
  for (const Vec3i& cell : cells_.download()) {
    if (boxes.empty() || BlockTable::block_of(cell) != block) boxes.emplace_back();
    block = BlockTable::block_of(cell);
    boxes.back().extend(Box(cell_center_m(cell).array() - kCellM / 2, cell_center_m(cell).array() + kCellM / 2));
  }
  return boxes;
}

}  // namespace vrecon
