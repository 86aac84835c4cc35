#pragma once

#include <vrecon/camera/frame.hpp>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

namespace vrecon {

/// A TSDF of a still scene, to which any number of views can be added. Memory grows with the scene, not with them.
class StillVolume {
 public:
  static constexpr float kFarthestM = 5;  ///< Beyond it, consumer cameras are off by more than the truncation.

  explicit StillVolume(float voxel_m);

  /// The view's mask is ignored, and its colour must be registered to its depth.
  void add(const View& view, const Camera& camera);

  /// Open wherever nothing was measured. Confidence is 1 where three views saw the surface from 2 m or nearer.
  Mesh extract();

 private:
  struct Voxel {
    float weight = 0;
    Rgb color{};
    std::uint8_t photos = 0;
  };

  VoxelGrid grid_;
  std::vector<std::array<Voxel, kBlockVoxels>> voxels_;
  bool colored_ = false;
};

}  // namespace vrecon
