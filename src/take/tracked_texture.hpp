#pragma once

#include "color/texels.hpp"
#include "take/tracked_mesh.hpp"

namespace vrecon {

/// The texture of a TrackedMesh. It keeps the keyframe's atlas, and each texel is a RunningMean of what the photos have
/// shown at its point of the surface.
class TrackedTexture {
 public:
  /// Lays out the atlas, which is grey until it is painted. Throws a FrameError if the charts do not fit.
  TrackedTexture(const Mesh& mesh, const TakeOptions& options);

  /// Takes over, where the keyframe's photos see little, what an earlier texture remembers. That texture's mesh must
  /// have followed the subject into the keyframe.
  void inherit(const Mesh& own_mesh, const TrackedTexture& earlier, const Mesh& earlier_mesh);

  /// Makes the memory follow a change of exposure, white balance or light, also where the photos do not see the
  /// surface. Returns whether there was one.
  bool match_exposure(const TrackedMesh& mesh, const TrackingTarget& target);

  /// Adds the photos, if there are any, of the target that the mesh has just followed.
  void paint(const TrackedMesh& mesh, const TrackingTarget& target);

  /// Needed only at the keyframe, and after a change of exposure. Gaps that stay as they are cost nothing in the video.
  void fill_between_charts();

  const Texture& texture() const { return texture_; }
  bool has_color() const { return has_color_; }

 private:
  struct Memory {
    Vec3 color = Vec3::Zero();
    RunningMean mean;
  };

  bool has_color_ = false;

  Texture texture_;
  std::vector<Texel> texels_;
  std::vector<Memory> memories_;  ///< One for each pixel of the image.
};

}  // namespace vrecon
