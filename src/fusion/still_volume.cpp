#include "fusion/still_volume.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

namespace vrecon {
namespace {

/// The whole image, without the pixels on depth edges, which may be flying.
DepthMap whole_map(const View& view, const Camera& camera) {
  const Image<std::uint16_t>& depth = view.depth;
  DepthMap map{
      .crop = {camera.depth_viewpoint(), {-0.5f, -0.5f}, {float(depth.width) - 0.5f, float(depth.height) - 0.5f}},
      .depth_m = {Device::kCpu, depth.width, depth.height, 0}};
  parallel_for(depth.height - 2, [&](std::int64_t row) {
    for (int x = 1, y = int(row) + 1; x + 1 < depth.width; ++x) {
      const float z = camera.depth_unit_m * float(depth(x, y));
      const auto joins = [&](int other) {
        return other == 0 || std::abs(camera.depth_unit_m * float(other) - z) < 0.04f * z;
      };
      const bool sound =
          joins(depth(x - 1, y)) && joins(depth(x + 1, y)) && joins(depth(x, y - 1)) && joins(depth(x, y + 1));
      if (sound && z < StillVolume::kFarthestM) map.depth_m(x, y) = z;
    }
  });
  return map;
}

}  // namespace

StillVolume::StillVolume(float voxel_m) { grid_.reset(voxel_m, std::numeric_limits<float>::quiet_NaN()); }

void StillVolume::add(const View& view, const Camera& camera) {
  if (!(camera.world_from_depth.translation().norm() < kMaxFromOriginM))
    throw Error("the camera is more than {:g} m from the origin; expected poses in metres", kMaxFromOriginM);
  const float voxel_m = grid_.voxel_m(), truncation_m = std::max(0.03f, 3 * voxel_m), block_m = kBlockSide * voxel_m;
  const DepthMap map = whole_map(view, camera);
  std::vector<int> blocks;
  for (const Vec3& point_m : measured_points(map, 3)) {
    const Vec3 ray = (point_m - map.crop.viewpoint.center_m).normalized();
    for (const float along_m : {-truncation_m, -truncation_m / 2, 0.0f, truncation_m / 2, truncation_m}) {
      const Vec3i place = floor_int((point_m + along_m * ray) / block_m);
      if (blocks.empty() || grid_.places()[blocks.back()] != place) blocks.push_back(grid_.add(place));
    }
    if (grid_.size() >= kMaxBlocks)
      throw Error("the scene needs more than {} blocks of voxels, the limit; raise --voxel-mm", kMaxBlocks);
  }
  std::ranges::sort(blocks);
  blocks.erase(std::ranges::unique(blocks).begin(), blocks.end());
  voxels_.resize(grid_.size());
  colored_ |= !view.color.empty();

  const DepthView depth{map.crop, map.depth_m.view(), {}};
  parallel_for(std::ssize(blocks), [&](std::int64_t b) {
    for (int i = 0; i < kBlockVoxels; ++i) {
      const Vec3 seen = depth.crop.locate(grid_.position_m(blocks[b], i));
      const DepthReading reading(depth, seen);
      const float ahead_m = reading.depth_m - seen.z();
      if (reading.depth_m == 0 || ahead_m < -truncation_m) continue;
      Voxel& voxel = voxels_[blocks[b]][i];
      float& value = grid_[blocks[b]][i];
      const float weight = 1 / std::max(square(seen.z() / 2), 1.0f), distance_m = std::min(ahead_m, truncation_m);
      value = voxel.weight == 0 ? distance_m : std::lerp(value, distance_m, weight / (voxel.weight + weight));
      voxel.weight += weight;
      if (view.color.empty() || ahead_m > truncation_m) continue;
      voxel.photos = std::uint8_t(std::min(voxel.photos + 1, 16));
      const Vec3 before = to_vec(voxel.color);
      voxel.color = to_rgb(before + (to_vec(view.color(round_int(seen.x()), round_int(seen.y()))) - before) /
                                        float(voxel.photos));
    }
  });
}

Mesh StillVolume::extract() {
  Mesh mesh = marching_cubes(grid_);
  voxels_.resize(grid_.size());
  mesh.confidence.resize(mesh.vertices.size());
  mesh.colors.resize(colored_ ? mesh.vertices.size() : 0);
  parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
    const Vec3i nearest = floor_int(Vec3((mesh.vertices[v] / grid_.voxel_m()).array() + 0.5f)),
                place = shift_down(nearest, 3);
    const Voxel& voxel = voxels_[grid_.find(place)][(nearest - kBlockSide * place).dot(Vec3i(1, 8, 64))];
    mesh.confidence[v] = std::min(voxel.weight / 3, 1.0f);
    if (colored_) mesh.colors[v] = voxel.color;
  });
  return mesh;
}

}  // namespace vrecon
