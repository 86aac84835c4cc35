#include "fusion/still_volume.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

namespace vrecon {
namespace {

/// Distances are truncated at the larger of these two, which must exceed the depth noise and a voxel's diagonal.
constexpr float kStillMinTruncationM = 0.03f, kStillTruncationVoxels = 3;

/// A pixel whose depth differs from a neighbour's by this share lies on a depth edge.
constexpr float kEdgeDepthShare = 0.04f;

/// Measurements have a weight of 1 up to this depth. Beyond it, the weight falls with the square of the depth.
constexpr float kFullWeightDepthM = 2;

/// A vertex has a confidence of 1 once its voxel has gathered this weight.
constexpr float kConfidentWeight = 3;

/// A voxel's colour is the mean of its first photos, up to this many, and a moving average after that.
constexpr int kMaxAveragedPhotos = 16;

/// Blocks are allocated around the points of one in this many rows and columns.
constexpr int kStillAllocationStepPx = 3;

/// Returns the whole depth image as a DepthMap, without the pixels on depth edges, which may be flying pixels.
DepthMap uncropped_map(const View& view, const Camera& camera) {
  const Image<std::uint16_t>& depth = view.depth;
  DepthMap map{.crop = {.viewpoint = camera.depth_viewpoint(),
                        .first_px = {-0.5f, -0.5f},
                        .last_px = {float(depth.width) - 0.5f, float(depth.height) - 0.5f}},
               .depth_m = {Device::kCpu, depth.width, depth.height, 0}};
  parallel_for(depth.height - 2, [&](std::int64_t row) {
    const int y = int(row) + 1;
    for (int x = 1; x + 1 < depth.width; ++x) {
      const float z = camera.depth_unit_m * float(depth(x, y));
      const auto is_step = [&](int other) {
        return other != 0 && !(std::abs(camera.depth_unit_m * float(other) - z) < kEdgeDepthShare * z);
      };
      const bool on_edge =
          is_step(depth(x - 1, y)) || is_step(depth(x + 1, y)) || is_step(depth(x, y - 1)) || is_step(depth(x, y + 1));
      if (!on_edge && z < StillVolume::kFarthestM) map.depth_m(x, y) = z;
    }
  });
  return map;
}

/// Adds to the grid the blocks within the truncation of what a map measured, and returns their numbers, each once.
std::vector<int> allocate_blocks(const DepthMap& map, float truncation_m, VoxelGrid& grid) {
  const float block_m = kBlockSide * grid.voxel_m();
  std::vector<int> blocks;
  for (const Vec3& point_m : measured_points(map, kStillAllocationStepPx)) {
    const Vec3 ray = (point_m - map.crop.viewpoint.center_m).normalized();
    for (const float along_m : {-truncation_m, -truncation_m / 2, 0.0f, truncation_m / 2, truncation_m}) {
      const Vec3i place = floor_int((point_m + along_m * ray) / block_m);
      if (blocks.empty() || grid.places()[blocks.back()] != place) blocks.push_back(grid.add(place));
    }
    if (grid.size() >= kMaxBlocks) {
      throw Error("the scene needs more than {} blocks of voxels, the limit; expected larger voxels", kMaxBlocks)
          .about("voxel_mm");
    }
  }
  std::ranges::sort(blocks);
  blocks.erase(std::ranges::unique(blocks).begin(), blocks.end());
  return blocks;
}

}  // namespace

StillVolume::StillVolume(float voxel_m) { grid_.reset(voxel_m, std::numeric_limits<float>::quiet_NaN()); }

void StillVolume::add(const View& view, const Camera& camera) {
  if (!(camera.world_from_depth.translation().norm() < kMaxFromOriginM))
    throw Error("the camera is more than {:g} m from the origin; expected poses in metres", kMaxFromOriginM);
  const float truncation_m = std::max(kStillMinTruncationM, kStillTruncationVoxels * grid_.voxel_m());
  const DepthMap map = uncropped_map(view, camera);
  const std::vector<int> blocks = allocate_blocks(map, truncation_m, grid_);
  voxels_.resize(grid_.size());
  colored_ |= !view.color.empty();

  const DepthView depth{.crop = map.crop, .depth_m = map.depth_m.view()};
  parallel_for(std::ssize(blocks), [&](std::int64_t b) {
    for (int i = 0; i < kBlockVoxels; ++i) {
      const Vec3 projected = depth.crop.locate(grid_.position_m(blocks[b], i));
      const DepthReading reading(depth, projected);
      const float psdf_m = reading.depth_m - projected.z();
      if (reading.depth_m == 0 || psdf_m < -truncation_m) continue;

      Voxel& voxel = voxels_[blocks[b]][i];
      float& mean_m = grid_[blocks[b]][i];
      const float weight = 1 / std::max(square(projected.z() / kFullWeightDepthM), 1.0f);
      const float distance_m = std::min(psdf_m, truncation_m);
      mean_m = voxel.weight == 0 ? distance_m : std::lerp(mean_m, distance_m, weight / (voxel.weight + weight));
      voxel.weight += weight;

      if (view.color.empty() || psdf_m > truncation_m) continue;
      voxel.photos = std::uint8_t(std::min(voxel.photos + 1, kMaxAveragedPhotos));
      const Vec3 mean = to_vec(voxel.color);
      const Vec3 pixel = to_vec(view.color(round_int(projected.x()), round_int(projected.y())));
      voxel.color = to_rgb(mean + (pixel - mean) / float(voxel.photos));
    }
  });
}

Mesh StillVolume::extract() {
  Mesh mesh = marching_cubes(grid_);
  voxels_.resize(grid_.size());
  mesh.confidence.resize(mesh.vertices.size());
  mesh.colors.resize(colored_ ? mesh.vertices.size() : 0);
  parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
    const Voxel& voxel = nearest_voxel(mesh.vertices[v]);
    mesh.confidence[v] = std::min(voxel.weight / kConfidentWeight, 1.0f);
    if (colored_) mesh.colors[v] = voxel.color;
  });
  return mesh;
}

const StillVolume::Voxel& StillVolume::nearest_voxel(const Vec3& point_m) const {
  constexpr int kBlockBits = 3;
  static_assert(1 << kBlockBits == kBlockSide);
  const Vec3i voxel = floor_int(Vec3((point_m / grid_.voxel_m()).array() + 0.5f));
  const Vec3i block = shift_down(voxel, kBlockBits);
  const Vec3i within = voxel - kBlockSide * block;
  return voxels_[grid_.find(block)][within.x() + kBlockSide * (within.y() + kBlockSide * within.z())];
}

}  // namespace vrecon
