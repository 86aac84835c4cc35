#include <vrecon/core/error.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

namespace vrecon {

void VoxelGrid::reset(float voxel_m, float background, Device device) {
  if (!(voxel_m > 0 && std::isfinite(voxel_m))) throw Error("the voxel size is {:g}; expected more than 0", voxel_m);
  voxel_m_ = voxel_m;
  background_ = background;
  places_.assign(1, Vec3i::Zero());
  numbers_.clear();
  values_ = {device, kBlockVoxels, background};
  links_ = {};
}

int VoxelGrid::number(const Vec3i& place) {
  const auto [entry, fresh] = numbers_.try_emplace(place, size());
  if (fresh) places_.push_back(place);
  return entry->second;
}

int VoxelGrid::add(const Vec3i& place) {
  const int block = number(place);
  grow();
  return block;
}

void VoxelGrid::add(std::span<const Vec3i> places) {
  for (const Vec3i& place : places) number(place);
  grow();
}

void VoxelGrid::add(std::span<const Box> boxes_m) {
  const auto blocks_in = [&](const Box& box_m) {
    constexpr int kBlockSideBits = 3;
    const Vec3i first_voxel = -floor_int(Vec3(-box_m.min() / voxel_m_));  // Rounds up.
    const Vec3i last_voxel = floor_int(box_m.max() / voxel_m_);
    return Eigen::AlignedBox3i(shift_down(first_voxel, kBlockSideBits), shift_down(last_voxel, kBlockSideBits));
  };
  const auto has_room = [&] { return size() <= kMaxBlocks; };
  double visits = 0;
  for (const Box& box_m : boxes_m) {
    const Eigen::AlignedBox3i range = blocks_in(box_m);
    for (int z = range.min().z(); z <= range.max().z() && has_room(); ++z) {
      for (int y = range.min().y(); y <= range.max().y() && has_room(); ++y) {
        for (int x = range.min().x(); x <= range.max().x() && has_room(); ++x, ++visits) number({x, y, z});
      }
    }
  }
  if (!has_room()) {
    // The listing stopped at the limit, so the size is extrapolated from the share of the boxes that it covered.
    constexpr std::size_t kBlockBytes = kBlockVoxels * sizeof(float);
    double all_visits = 0;
    for (const Box& box_m : boxes_m) all_visits += (blocks_in(box_m).sizes().cast<double>().array() + 1).prod();
    const double needed_mb = size() * (all_visits / visits) * kBlockBytes / 1e6;
    reset(voxel_m_, background_, device());
    throw Error("at {:g} mm a voxel this scene needs about {:.0f} MB; the limit is {} MB, so it needs larger voxels",
                1000 * voxel_m_, needed_mb, kMaxBlocks * kBlockBytes / 1'000'000)
        .about("voxel_mm");
  }
  grow();
}

int VoxelGrid::find(const Vec3i& place) const {
  const auto found = numbers_.find(place);
  return found == numbers_.end() ? 0 : found->second;
}

GridView VoxelGrid::view() {
  if (links_.size() != size()) {
    std::vector<BlockLinks> links(size());
    for (int b = 1; b < size(); ++b) {
      links[b].place = places_[b];
      for (int i = 0; i < 8; ++i) links[b].octet[i] = i == 0 ? b : find(places_[b] + cube_corner(i));
      for (int axis = 0; axis < 3; ++axis) {
        const int after = links[b].octet[1 << axis];
        if (after != 0) links[after].before[axis] = b;
      }
    }
    links_ = {device(), links};
  }
  return {links_.data(), values_.data(), voxel_m_};
}

}  // namespace vrecon
