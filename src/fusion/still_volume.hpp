#pragma once

#include <vrecon/camera/frame.hpp>
#include <vrecon/geometry/mesh.hpp>
#include <vrecon/geometry/voxel_grid.hpp>

namespace vrecon {

/// A TSDF of a still scene (Curless and Levoy 1996), to which any number of views can be added. Each voxel holds the
/// weighted mean of its truncated distances to the views' surfaces. Memory grows with the scene, not with the views.
class StillVolume {
 public:
  /// Depth beyond this is left out, since consumer cameras are then off by more than the truncation.
  static constexpr float kFarthestM = 5;

  explicit StillVolume(float voxel_m);

  /// Fuses one view into the volume. Its mask is ignored, and its colour must be registered to its depth.
  void add(const View& view, const Camera& camera);

  /// Returns the surface, which is open wherever nothing was measured. A vertex's confidence is 1 where three views
  /// saw it from 2 m or nearer.
  Mesh extract();

 private:
  /// What a voxel holds besides its distance, which is in the grid.
  struct Voxel {
    float weight = 0;
    Rgb color{};
    std::uint8_t photos = 0;  ///< How many are in the mean colour.
  };

  const Voxel& nearest_voxel(const Vec3& point_m) const;

  VoxelGrid grid_;
  std::vector<std::array<Voxel, kBlockVoxels>> voxels_;  ///< In the order of the grid's blocks.
  bool colored_ = false;
};

}  // namespace vrecon
