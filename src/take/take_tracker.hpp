#pragma once

#include "take/tracked_texture.hpp"

namespace vrecon {

/// This turns the unrelated meshes of consecutive frames into a tracked sequence (after Collet et al. 2015). It deforms
/// a keyframe's mesh, with its atlas, onto each later frame, and starts a new keyframe where that no longer fits.
class TakeTracker {
 public:
  TakeTracker(int faces, int texture_px) : faces_(faces), texture_px_(texture_px) {}

  /// Takes the next frame, and returns whether it has become a keyframe. Throws a FrameError if it needs to, but cannot
  /// be simplified or laid out; the frame after it is then a keyframe.
  bool add(const Painter& frame);

  /// These return the frame that was added last.
  const Mesh& mesh() const { return state_->mesh.mesh(); }
  const Texture& texture() const { return state_->texture.texture(); }

 private:
  struct State {
    TrackedMesh mesh;
    TrackedTexture texture;

    State(const TrackingTarget& keyframe, int faces, int texture_px, const State* before);
  };

  int faces_, texture_px_;
  std::unique_ptr<State> state_;
};

}  // namespace vrecon
