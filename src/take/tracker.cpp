#include <vrecon/take/tracker.hpp>

#include "codec/mesh_codec.hpp"
#include "take/tracked_texture.hpp"

namespace vrecon {
namespace {

int keyframe_faces(const Mesh& mesh) {
  constexpr double kPersonM2 = 2.2;  // A tall adult in clothes.
  return int(std::min<double>(kTakeFaces * std::max(area_m2(mesh) / kPersonM2, 1.0), kMostCodedFaces));
}

}  // namespace

struct TakeTracker::State {
  TrackedMesh mesh;
  TrackedTexture texture;

  State(const TrackingTarget& keyframe, const TakeOptions& options, const State* before)
      : mesh(keyframe, options.faces.value_or(keyframe_faces(keyframe.mesh())), options,
             before != nullptr ? &before->mesh : nullptr),
        texture(mesh.mesh(), options) {
    texture.paint(mesh, keyframe);
    if (before != nullptr) texture.inherit(mesh.mesh(), before->texture, before->mesh.mesh());
    texture.fill_between_charts();
  }
};

TakeTracker::TakeTracker(const TakeOptions& options) : options_(options) {
  check_settings(options);
  check_texture_side(options.texture_px);
  const int faces = options.faces.value_or(kTakeFaces);
  check_face_count(faces);
  if (faces > kMostCodedFaces) throw Error("a take has {} faces; expected at most {}", faces, kMostCodedFaces);
}
TakeTracker::~TakeTracker() = default;
TakeTracker::TakeTracker(TakeTracker&&) noexcept = default;
TakeTracker& TakeTracker::operator=(TakeTracker&&) noexcept = default;

const TakeTracker::State& TakeTracker::state() const {
  if (!state_) throw Error("the tracker has no frame yet");
  return *state_;
}

void TakeTracker::forget() { state_.reset(); }
bool TakeTracker::has_color() const { return state_ && state_->texture.has_color(); }
const Mesh& TakeTracker::mesh() const { return state().mesh.mesh(); }
const Texture& TakeTracker::texture() const { return state().texture.texture(); }

bool TakeTracker::add(const Painter& frame, bool as_keyframe) {
  if (frame.mesh().faces.empty()) throw FrameError("the mesh to be tracked has no faces");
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
  state_ = std::make_unique<State>(target, options_, state_.get());
  return true;
}

}  // namespace vrecon
