#include <algorithm>
#include <functional>
#include <vrecon/sensor/intake.hpp>

#include "calibration/rig_follower.hpp"
#include "camera/upright.hpp"
#include "depth/host_maps.hpp"
#include "depth/occlusion.hpp"
#include "sensor/frame_checks.hpp"
#include "sensor/room_learner.hpp"
#include "sensor/survey.hpp"

namespace vrecon {
namespace {

bool has_depth(const FrameSet& frame) {
  return std::ranges::any_of(frame.views, [](const View& view) { return !view.depth.empty(); });
}

}  // namespace

class Intake::State {
 public:
  State(const Rig& rig, IntakeOptions options)
      : options_(std::move(options)),
        follows_rig_(options_.refine_poses),
        rig_states_{{.rig = rig}},
        learner_(options_.subjects) {
    options_.device = resolve(options_.device);
    validate(rig);
    validate(options_.subjects, rig);
    check_depth_pixel(options_.depth_pixel_m);
    choose_upright_frame();
  }

  const Rig& upright_rig() const { return upright_; }
  const Pose& world_from_upright() const { return world_from_upright_; }

  bool refines_poses() const { return options_.refine_poses; }

  Survey survey(std::vector<FrameSet> frames, const FrameStore* store) {
    SurveyedCapture capture = survey_capture(std::move(frames), store, rig_states_[0].rig, options_);
    rig_states_ = std::move(capture.rig_states);
    follows_rig_ = follows_rig_ && store == nullptr;
    follower_.reset();
    is_upright_settled_ = !capture.frames.empty();
    checks_.set_reference_frames(std::move(capture.frames));
    choose_upright_frame();
    return std::move(capture.survey);
  }

  FrameDiagnostics prepare(const FrameSet& given, std::vector<DepthMap>& maps) {
    RigState& state = state_at(given.number);
    validate(given, state.rig);
    if (!is_upright_settled_ && has_depth(given)) {
      if (!lacks_masks(given)) refuse_options_for_masks(options_.subjects);
      ensure_up(state.rig, {&given, 1}, options_.subjects.weights_folder);
      choose_upright_frame();
      is_upright_settled_ = true;
    }
    std::optional<FrameSet> found;
    if (lacks_masks(given))
      found = state.segmenter ? state.segmenter->find_subjects(given).frame : learner_.find_subjects(given, state.rig);
    if (std::optional<FrameSet> marked = mark_occlusions(found ? *found : given, state.rig)) found = std::move(marked);

    set_upright(state.rig);
    const std::vector<PrepareStatus> statuses =
        prepare_views(found ? *found : given, upright_, maps, options_.device, options_.depth_pixel_m);
    HostMaps host_maps(maps);
    FrameDiagnostics diagnostics = checks_.check(given, state.rig, statuses, host_maps.get());
    if (follows_rig_) follow_rig(given, host_maps.get(), state, diagnostics);
    return diagnostics;
  }

 private:
  RigState& state_at(std::int64_t number) {
    return *std::prev(
        std::ranges::upper_bound(rig_states_.begin() + 1, rig_states_.end(), number, {}, &RigState::first_frame));
  }

  /// Lets this frame correct the rig for those that come after it.
  void follow_rig(const FrameSet& frame, std::span<const DepthMap> maps, RigState& state,
                  FrameDiagnostics& diagnostics) {
    if (!follower_) follower_.emplace(state.rig);
    const std::optional<RigFollower::Change> change = follower_->add(frame, maps, diagnostics.disagreement_m);
    if (!change) return;
    state.rig = follower_->rig();
    if (state.segmenter) state.segmenter->set_poses(state.rig);
    if (const std::optional<int> camera = change->moved_camera) {
      diagnostics.warnings.emplace_back(change->warning).text += "; this is corrected from here on";
      state.segmenter.reset();
      learner_.forget_after_move_of(*camera);
    }
  }

  void choose_upright_frame() {
    const Rig& rig = rig_states_[0].rig;
    const Vec3 up = up_direction(rig);
    world_from_upright_.setIdentity();
    world_from_upright_.linear() = upright_from_world(up, up.unitOrthogonal()).transpose();
    for (const Camera& camera : rig.cameras)
      world_from_upright_.translation() += camera.world_from_depth.translation() / float(rig.cameras.size());
    set_upright(rig);
  }

  void set_upright(const Rig& rig) {
    upright_ = transform(rig, world_from_upright_.inverse());
    upright_.up = Vec3::UnitY();
  }

  IntakeOptions options_;
  bool follows_rig_;
  bool is_upright_settled_ = false;
  std::vector<RigState> rig_states_;
  RoomLearner learner_;  ///< Serves where no survey has learnt the room.
  std::optional<RigFollower> follower_;
  FrameChecks checks_;
  Rig upright_;
  Pose world_from_upright_ = Pose::Identity();
};

Intake::Intake(const Rig& rig, IntakeOptions options) : state_(std::make_unique<State>(rig, std::move(options))) {}
Intake::~Intake() = default;
Intake::Intake(Intake&&) noexcept = default;
Intake& Intake::operator=(Intake&&) noexcept = default;

Survey Intake::survey(FrameSource& source) {
  return state_->survey(sample_frames(source, kRoomFrames, /*with_color=*/state_->refines_poses()), source.store());
}

Survey Intake::survey(std::vector<FrameSet> frames) {
  // The survey tells frames apart by their numbers.
  if (std::ranges::adjacent_find(frames, std::greater_equal(), &FrameSet::number) != frames.end()) {
    for (std::size_t f = 0; f < frames.size(); ++f) frames[f].number = std::int64_t(f);
  }
  return state_->survey(std::move(frames), nullptr);
}

PreparedFrame Intake::prepare(FrameSet frame) {
  PreparedFrame prepared{.number = frame.number};
  prepared.diagnostics = prepare(frame, prepared.maps);
  std::vector<Warning>& warnings = prepared.diagnostics.warnings;
  warnings.insert(warnings.begin(), frame.warnings.begin(), frame.warnings.end());
  prepared.rig = upright_rig();
  prepared.world_from_upright = world_from_upright();
  std::vector<Image<Rgb>> photos;
  photos.reserve(frame.views.size());
  for (View& view : frame.views) photos.push_back(std::move(view.color));
  prepared.photos = std::make_shared<const std::vector<Image<Rgb>>>(std::move(photos));
  return prepared;
}

const Rig& Intake::upright_rig() const { return state_->upright_rig(); }
const Pose& Intake::world_from_upright() const { return state_->world_from_upright(); }
FrameDiagnostics Intake::prepare(const FrameSet& frame, std::vector<DepthMap>& maps) {
  return state_->prepare(frame, maps);
}

}  // namespace vrecon
