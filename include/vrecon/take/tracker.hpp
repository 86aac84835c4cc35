#pragma once

#include "take/tracked_texture.hpp"

namespace vrecon {

/// How many faces a keyframe is simplified to.
struct FaceBudget {
  int faces = 0;
  bool grows_with_area = false;  ///< If so, `faces` is for one person, and more surface gets more in proportion.

  int for_area(double area_m2) const;
};

/// This turns the unrelated meshes of consecutive frames into a tracked sequence (after Collet et al. 2015). It deforms
/// a keyframe's mesh, with its atlas, onto each later frame, and starts a new keyframe where that no longer fits.
class TakeTracker {
 public:
  TakeTracker(FaceBudget budget, int texture_px) : budget_(budget), texture_px_(texture_px) {}

  /// Takes the next frame, and returns whether it has become a keyframe. A frame without photos keeps the colours of
  /// the one before. Throws a FrameError if a keyframe cannot be simplified or laid out; tracking can then go on.
  bool add(const Painter& frame, bool as_keyframe = false);

  /// Makes the next frame a keyframe that owes nothing to the earlier ones.
  void forget() { state_.reset(); }

  /// Returns whether any frame since then had a photo.
  bool has_color() const { return state_ && state_->texture.has_color(); }

  /// These return the frame that was added last.
  const Mesh& mesh() const { return state_->mesh.mesh(); }
  const Texture& texture() const { return state_->texture.texture(); }

 private:
  struct State {
    TrackedMesh mesh;
    TrackedTexture texture;

    State(const TrackingTarget& keyframe, int faces, int texture_px, const State* before);
  };

  FaceBudget budget_;
  int texture_px_;
  std::unique_ptr<State> state_;
};

}  // namespace vrecon
