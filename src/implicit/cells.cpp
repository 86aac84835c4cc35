#include "core/launch.hpp"
#include "implicit/cell_kernels.hpp"

namespace vrecon {

CellSet::CellSet(const BlockTable& table, std::span<const std::uint64_t> masks, Device device) {
  Eigen::AlignedBox3i blocks;
  for (int b = 0; b < table.size(); ++b) {
    if (masks[b] != 0) blocks.extend(table.block(b));
  }
  if (!blocks.isEmpty()) table_ = {.first = blocks.min(), .counts = blocks.sizes().array() + 1};

  std::vector<int> starts = {0};
  for (int b = 0; b < table_.size(); ++b) {
    host_masks_.push_back(masks[table.index(table_.block(b))]);
    starts.push_back(starts.back() + count_bits(host_masks_.back()));
  }
  masks_ = {device, host_masks_};
  starts_ = {device, starts};
  cells_ = {device, starts.back()};
  launch(device, masks_.size(), ListCells{.lookup = lookup(), .cells = cells_.data()});
}

CellSet::CellSet(std::span<const Vec3i> cells, Device device) {
  Eigen::AlignedBox3i box;
  for (const Vec3i& cell : cells) box.extend(cell);
  const BlockTable table = cells.empty() ? BlockTable{} : BlockTable::around(box.min(), box.max());
  std::vector<std::uint64_t> masks(table.size());
  for (const Vec3i& cell : cells)
    masks[table.index(BlockTable::block_of(cell))] |= std::uint64_t{1} << BlockTable::slot(cell);
  *this = {table, masks, device};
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
  std::vector<Vec3i> parents;
  parents.reserve(size());
  for (int b = 0; b < table_.size(); ++b) {
    BlockTable::for_each_cell(table_.block(b), host_masks_[b],
                              [&](const Vec3i& cell) { parents.push_back(shift_down(cell, 1)); });
  }
  return CellSet(parents, device());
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
  for (int b = 0; b < table_.size(); ++b) {
    Eigen::AlignedBox3i cells;
    BlockTable::for_each_cell(table_.block(b), host_masks_[b], [&](const Vec3i& cell) { cells.extend(cell); });
    if (!cells.isEmpty())
      boxes.emplace_back(cell_center_m(cells.min()).array() - kCellM / 2,
                         cell_center_m(cells.max()).array() + kCellM / 2);
  }
  return boxes;
}

}  // namespace vrecon
