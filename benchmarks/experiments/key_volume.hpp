#pragma once

#include "warp_field.hpp"

namespace vrecon::experiments {

/// Long-term non-rigid fusion, after Motion2Fusion (Dou et al. 2017), from vrecon's own tracker. Every frame is fused
/// into one TSDF in the first frame's pose, which is never reset.
class KeyVolume {
 public:
  explicit KeyVolume(float voxel_m) { key_.reset(voxel_m, NAN); }

  /// Returns the key surface in this frame's pose. It is open where nothing was ever measured.
  const Mesh& add(const TrackableFrame& frame);

 private:
  TrackableFrame render_model() const;
  void fuse(VoxelGrid& data, bool first);

  VoxelGrid key_;
  std::vector<std::uint8_t> counts_;  ///< Of the frames in each voxel's mean.
  WarpField warp_;
  Mesh live_;
  std::vector<DepthMap> last_maps_;
};

}  // namespace vrecon::experiments
