#include <vrecon/core/error.hpp>
#include <vrecon/core/voxel_grid.hpp>

namespace vrecon {

void VoxelGrid::reset(float voxel_m, float background) {
  voxel_m_ = voxel_m;
  places_.assign(1, Vec3i::Zero());
  values_.resize(1);
  values_[0].fill(background);
  numbers_.clear();
}

int VoxelGrid::number(const Vec3i& place) {
  const auto [entry, fresh] = numbers_.try_emplace(place, size());
  if (fresh) places_.push_back(place);
  return entry->second;
}

int VoxelGrid::add(const Vec3i& place) {
  const int block = number(place);
  if (block == std::ssize(values_)) values_.push_back(values_[0]);
  return block;
}

void VoxelGrid::add(std::span<const Box> boxes_m) {
  const auto blocks_in = [&](const Box& box_m) {
    return Eigen::AlignedBox3i(shift_down(-floor_int(Vec3(-box_m.min() / voxel_m_)), 3),
                               shift_down(floor_int(box_m.max() / voxel_m_), 3));
  };
  double visits = 0;
  for (const Box& box_m : boxes_m) {
    const Eigen::AlignedBox3i range = blocks_in(box_m);
    for (int z = range.min().z(); z <= range.max().z() && size() <= kMaxBlocks; ++z) {
      for (int y = range.min().y(); y <= range.max().y(); ++y) {
        for (int x = range.min().x(); x <= range.max().x(); ++x, ++visits) number({x, y, z});
      }
    }
  }
  if (size() > kMaxBlocks) {
    double all_visits = 0;
    for (const Box& box_m : boxes_m) all_visits += (blocks_in(box_m).sizes().cast<double>().array() + 1).prod();
    const double needed_mb = size() * (all_visits / visits) * sizeof(Values) / 1e6;
    reset(voxel_m_, values_[0][0]);
    throw Error("at {:g} mm a voxel this scene needs about {:.0f} MB; the limit is {} MB. Raise --voxel-mm",
                1000 * voxel_m_, needed_mb, kMaxBlocks * sizeof(Values) / 1'000'000);
  }
  values_.resize(size(), Values(values_[0]));
}

int VoxelGrid::find(const Vec3i& place) const {
  const auto found = numbers_.find(place);
  return found == numbers_.end() ? 0 : found->second;
}

std::array<int, 8> VoxelGrid::octet(int block) const {
  std::array<int, 8> blocks{block};
  for (int i = 1; i < 8 && block != 0; ++i) blocks[i] = find(places_[block] + cube_corner(i));
  return blocks;
}

}  // namespace vrecon
