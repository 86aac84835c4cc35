#include "key_volume.hpp"

#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "depth/depth_filter.hpp"
#include "geometry/render.hpp"

namespace vrecon::experiments {
namespace {

constexpr int kMaxAveragedFrames = 10;    // Older frames fade, so that a wrong surface can be worn away.
constexpr float kGrowthM = 0.015f;        // The volume has blocks this far around its surface, so that it can grow.
constexpr std::size_t kVertexStride = 7;  // Blocks are added around one in this many vertices.

/// Interpolates the grid trilinearly. The result is NaN beside a voxel that is unknown.
float value_at(const VoxelGrid& grid, const GridView& view, const Vec3& point_m) {
  if (point_m.hasNaN()) return NAN;
  const Vec3 place = point_m / grid.voxel_m();
  const Vec3i first = floor_int(place), block = shift_down(first, 3);
  const int number = grid.find(block);
  float sum = 0;
  for (int i = 0; i < 8; ++i) {
    const Vec3i corner = first + cube_corner(i), at = corner - kBlockSide * block;
    sum += (1 - (corner.cast<float>() - place).array().abs()).prod() * view.at(number, at.x(), at.y(), at.z());
  }
  return sum;
}

}  // namespace

const Mesh& KeyVolume::add(const TrackableFrame& frame) {
  const bool first = live_.faces.empty();
  VoxelGrid data;
  fuse_tsdf(frame.maps(), key_.voxel_m(), data);
  if (first) {
    key_.add(std::span(data.places()).subspan(1));
  } else {
    warp_.follow(render_model(), frame);
  }
  fuse(data, first);

  live_ = marching_cubes(key_);
  warp_.cover(live_);
  std::vector<Box> around_m;
  for (std::size_t v = 0; v < live_.vertices.size(); v += kVertexStride)
    around_m.emplace_back(live_.vertices[v].array() - kGrowthM, live_.vertices[v].array() + kGrowthM);
  key_.add(around_m);

  // Warp the surface into the live pose, and drop the faces that no node reaches.
  parallel_ranges(std::ssize(live_.vertices), 64, [&](std::int64_t begin, std::int64_t end) {
    warp_.carry(std::span(live_.vertices).subspan(begin, end - begin));
  });
  std::vector<std::uint8_t> carried;
  carried.reserve(live_.faces.size());
  for (const Vec3i& face : live_.faces) carried.push_back(live_.area_vector(face).hasNaN() ? 0 : 1);
  last_maps_ = frame.maps();
  live_ = select_faces(live_, carried);
  return live_;
}

/// Returns the last frame's views, with their depth replaced by that of the live surface's near side.
TrackableFrame KeyVolume::render_model() const {
  std::vector<DepthMap> maps = last_maps_;
  for (DepthMap& map : maps) {
    const Viewpoint& viewpoint = map.crop.viewpoint;
    const Image<Fragment> seen = rasterize(live_, viewpoint);
    for (int y = kFilterMargin; y < seen.height - kFilterMargin; ++y) {
      for (int x = kFilterMargin; x < seen.width - kFilterMargin; ++x) {
        const int face = seen(x, y).face;
        const bool front = face >= 0 && live_.area_vector(live_.faces[face]).dot(viewpoint.ray(float(x), float(y))) < 0;
        map.depth_m(x, y) = front ? seen(x, y).depth_m : 0;
      }
    }
  }
  return TrackableFrame(std::move(maps));
}

/// Warps each voxel of the key volume into `data`, the new frame's TSDF, and adds the distance there to its mean.
void KeyVolume::fuse(VoxelGrid& data, bool first) {
  const GridView measured = data.view();
  counts_.resize(std::size_t{kBlockVoxels} * key_.size());
  parallel_for(key_.size() - 1, [&](std::int64_t b) {
    const std::int64_t block = b + 1;  // Block 0 stands for all missing blocks.
    std::array<Vec3, kBlockVoxels> points_m;
    for (int i = 0; i < kBlockVoxels; ++i) points_m[i] = key_.position_m(block, i);
    if (!first) warp_.carry(points_m);
    for (int i = 0; i < kBlockVoxels; ++i) {
      const float distance_m =
          first ? measured[data.find(key_.places()[block])][i] : value_at(data, measured, points_m[i]);
      if (std::isnan(distance_m)) continue;
      std::uint8_t& count = counts_[block * kBlockVoxels + i];
      float& mean = key_[block][i];
      count = std::uint8_t(std::min(count + 1, kMaxAveragedFrames));
      mean = count == 1 ? distance_m : mean + (distance_m - mean) / float(count);
    }
  });
}

}  // namespace vrecon::experiments
