#pragma once

#include "warp_field.hpp"

namespace vrecon::experiments {

/// Long-term non-rigid fusion after Motion2Fusion (Dou et al. 2017), built on vrecon's own tracker. Every frame is
/// fused into one TSDF, the key volume, which stays in the first frame's pose and is never reset.
class KeyVolume {
 public:
  explicit KeyVolume(float voxel_m) { key_.reset(voxel_m, NAN); }

  /// Fuses a frame, and returns the key surface in its pose. It is open where nothing was ever measured.
  const Mesh& add(const TrackableFrame& frame);

 private:
  TrackableFrame render_model() const;
  void fuse(VoxelGrid& data, bool first);

  VoxelGrid key_;
  std::vector<std::uint8_t> counts_;  ///< The number of frames in each voxel's mean.
  WarpField warp_;
  Mesh live_;  ///< The key surface in the last frame's pose.
  std::vector<DepthMap> last_maps_;
};

}  // namespace vrecon::experiments
