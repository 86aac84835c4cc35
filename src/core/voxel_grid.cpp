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

int VoxelGrid::add(const Vec3i& place) {
  if (const int known = find(place); known != 0) return known;
  if (size() > kMaxBlocks) {
    throw Error("at {:g} mm a voxel this scene needs more than {} MB, the limit; raise the voxel size (--voxel-mm)",
                1000 * voxel_m_, kMaxBlocks * sizeof(Values) / 1'000'000);
  }
  numbers_.emplace(place, size());
  places_.push_back(place);
  values_.push_back(values_[0]);
  return size() - 1;
}

void VoxelGrid::add(const Box& box_m) {
  const Vec3i first_voxel = -floor_int(Vec3(-box_m.min() / voxel_m_)), last_voxel = floor_int(box_m.max() / voxel_m_);
  const Vec3i first = shift_down(first_voxel, 3), last = shift_down(last_voxel, 3);
  for (int z = first.z(); z <= last.z(); ++z) {
    for (int y = first.y(); y <= last.y(); ++y) {
      for (int x = first.x(); x <= last.x(); ++x) add(Vec3i(x, y, z));
    }
  }
}

int VoxelGrid::find(const Vec3i& place) const {
  const auto found = numbers_.find(place);
  return found == numbers_.end() ? 0 : found->second;
}

std::array<int, 8> VoxelGrid::octet(int block, int direction) const {
  std::array<int, 8> blocks{block};
  for (int i = 1; i < 8 && block != 0; ++i) blocks[i] = find(places_[block] + direction * cube_corner(i));
  return blocks;
}

}  // namespace vrecon
