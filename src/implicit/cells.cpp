#include "core/launch.hpp"
#include "implicit/cell_kernels.hpp"

namespace vrecon {

CellSet::CellSet(const BlockTable& table, Buffer<std::uint64_t> masks)
    : table_(table), masks_(std::move(masks)), starts_(masks_.device(), masks_.size() + 1) {
  launch(masks_.device(), masks_.size(), CountCells{masks_.data(), starts_.data()});
  cells_ = {masks_.device(), prefix_sum(starts_)};
  launch(device(), masks_.size(), ListCells{lookup(), cells_.data()});
}

CellSet::CellSet(std::span<const Vec3i> cells, Device device) {
  Eigen::AlignedBox3i box;
  for (const Vec3i& cell : cells) box.extend(cell);
  const BlockTable table = cells.empty() ? BlockTable{} : BlockTable::around(box.min(), box.max());
  std::vector<std::uint64_t> masks(table.size());
  for (const Vec3i& cell : cells) masks[table.index(shift_down(cell, 2))] |= std::uint64_t{1} << BlockTable::slot(cell);
  *this = {table, {device, masks}};
}

Buffer<Vec3> CellSet::centers_m() const {
  Buffer<Vec3> found(device(), size());
  launch(device(), size(), FindCenters{cells_.data(), found.data()});
  return found;
}

Buffer<int> CellSet::neighbours() const {
  Buffer<int> found(device(), size() * kNeighbours);
  launch(device(), size(), FindNeighbours{lookup(), cells_.data(), found.data()});
  return found;
}

CellSet CellSet::coarsen() const {
  const BlockTable table = BlockTable::around(2 * table_.first, 2 * (table_.first + table_.counts).array() - 1);
  Buffer<std::uint64_t> masks(device(), table.size());
  launch(device(), masks.size(), CoarsenBlocks{lookup(), table, masks.data()});
  return {table, std::move(masks)};
}

Buffer<int> CellSet::slots_in(const CellSet& coarse) const {
  Buffer<int> found(device(), size());
  launch(device(), size(), FindParents{coarse.lookup(), cells_.data(), found.data()});
  return found;
}

Buffer<int> CellSet::children_of(const CellSet& coarse) const {
  Buffer<int> found(device(), 8 * coarse.size());
  launch(device(), found.size(), FindChildren{lookup(), coarse.cells_.data(), found.data()});
  return found;
}

std::vector<Box> CellSet::boxes_m() const {
  std::vector<Box> boxes;
  Vec3i block = Vec3i::Zero();
  for (const Vec3i& cell : cells_.download()) {
    if (boxes.empty() || shift_down(cell, 2) != block) boxes.emplace_back();
    block = shift_down(cell, 2);
    boxes.back().extend(Box(cell_center_m(cell).array() - kCellM / 2, cell_center_m(cell).array() + kCellM / 2));
  }
  return boxes;
}

}  // namespace vrecon
