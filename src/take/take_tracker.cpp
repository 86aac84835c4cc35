#include "take/take_tracker.hpp"

namespace vrecon {

TakeTracker::State::State(const TrackingTarget& keyframe, int faces, int texture_px, const State* before)
    : mesh(keyframe, faces, before != nullptr ? &before->mesh : nullptr), texture(mesh, keyframe, texture_px) {
  if (before != nullptr) texture.inherit(mesh.mesh(), before->texture, before->mesh.mesh());
}

bool TakeTracker::add(const Painter& frame) {
  const TrackingTarget target(frame);
  if (state_ && state_->mesh.follow(target)) {
    state_->texture.paint(state_->mesh, target);
    return false;
  }
  const std::unique_ptr<State> before = std::move(state_);
  state_ = std::make_unique<State>(target, faces_, texture_px_, before.get());
  return true;
}

}  // namespace vrecon
