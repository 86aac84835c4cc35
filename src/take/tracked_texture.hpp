#pragma once

#include "color/texels.hpp"
#include "take/tracked_mesh.hpp"

namespace vrecon {

/// This is the texture of a TrackedMesh. It keeps the keyframe's atlas, and each texel is a RunningMean of what the
/// photos have shown at its point of the surface.
class TrackedTexture {
 public:
  /// Lays out the atlas, and paints it from the keyframe. Throws a FrameError if the charts do not fit.
  TrackedTexture(const TrackedMesh& mesh, const TrackingTarget& keyframe, int side_px);

  /// Takes over, where the keyframe's photos see little, what an earlier texture remembers. That texture's mesh must
  /// have followed the subject into the keyframe.
  void inherit(const Mesh& own_mesh, const TrackedTexture& earlier, const Mesh& earlier_mesh);

  /// Adds the photos of the target that the mesh has just followed.
  void paint(const TrackedMesh& mesh, const TrackingTarget& target);

  const Texture& texture() const { return texture_; }

 private:
  struct Memory {
    Vec3 color = Vec3::Zero();
    RunningMean mean;
  };

  Texture texture_;
  std::vector<Texel> texels_;
  std::vector<Memory> memories_;  ///< There is one for each pixel of the image.
};

}  // namespace vrecon
