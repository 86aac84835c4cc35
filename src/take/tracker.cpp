#include <vrecon/take/tracker.hpp>

#include "codec/mesh_codec.hpp"

namespace vrecon {

int FaceBudget::for_area(double area_m2) const {
  constexpr double kPersonM2 = 2.2;  // A tall adult in clothes.
  if (!grows_with_area) return faces;
  return int(std::min<double>(faces * std::max(area_m2 / kPersonM2, 1.0), kMostCodedFaces));
}

TakeTracker::State::State(const TrackingTarget& keyframe, int faces, int texture_px, const State* before)
    : mesh(keyframe, faces, before != nullptr ? &before->mesh : nullptr), texture(mesh.mesh(), texture_px) {
  texture.paint(mesh, keyframe);
  if (before != nullptr) texture.inherit(mesh.mesh(), before->texture, before->mesh.mesh());
  texture.fill_between_charts();
}

bool TakeTracker::add(const Painter& frame, bool as_keyframe) {
  const TrackingTarget target(frame);
  if (state_) {
    const bool fits = state_->mesh.follow(target);
    const bool has_new_exposure = state_->texture.match_exposure(state_->mesh, target);
    if (fits && !as_keyframe) {
      state_->texture.paint(state_->mesh, target);
      if (has_new_exposure) state_->texture.fill_between_charts();
      return false;
    }
  }
  state_ = std::make_unique<State>(target, budget_.for_area(area_m2(target.mesh())), texture_px_, state_.get());
  return true;
}

}  // namespace vrecon
