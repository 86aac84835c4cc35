#include <algorithm>
#include <vrecon/sensor/intake.hpp>

#include "calibration/rig_follower.hpp"
#include "camera/upright.hpp"
#include "depth/host_maps.hpp"
#include "segmentation/occlusion.hpp"
#include "sensor/frame_checks.hpp"
#include "sensor/room_learner.hpp"
#include "sensor/take_survey.hpp"

namespace vrecon {
namespace {

/// A few frames as a source that can only be sampled.
class GivenFrames : public FrameSource {
 public:
  GivenFrames(const Rig& rig, std::vector<FrameSet> frames) : rig_(rig), frames_(std::move(frames)) {
    // The survey tells frames apart by their numbers.
    if (std::ranges::adjacent_find(frames_, std::greater_equal(), &FrameSet::number) == frames_.end()) return;
    for (std::size_t f = 0; f < frames_.size(); ++f) frames_[f].number = std::int64_t(f);
  }

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override { return std::nullopt; }
  void sample(int /*count*/, bool /*with_color*/, const Visitor& visit) override {
    for (FrameSet& frame : std::exchange(frames_, {})) visit(std::move(frame));
  }

 private:
  const Rig& rig_;
  std::vector<FrameSet> frames_;
};

bool has_depth(const FrameSet& frame) {
  return std::ranges::any_of(frame.views, [](const View& view) { return !view.depth.empty(); });
}

}  // namespace

class Intake::State {
 public:
  State(const Rig& rig, StageOptions options, Device device, bool follow_rig, float pixel_m)
      : options_(std::move(options)),
        device_(resolve(device)),
        pixel_m_(pixel_m),
        follows_rig_(follow_rig),
        settings_{{.rig = rig}},
        learner_(options_),
        checks_(rig.cameras.size()) {
    validate(rig);
    validate(options_, rig);
    choose_upright_frame();
  }

  const Rig& upright_rig() const { return upright_; }
  const Pose& world_from_upright() const { return world_from_upright_; }

  Survey survey(FrameSource& source, bool correct_rig) {
    SurveyedTake take = survey_take(source, settings_[0].rig, options_, correct_rig);
    settings_ = std::move(take.settings);
    follows_rig_ = follows_rig_ && !take.is_whole;
    follower_.reset();
    is_upright_settled_ = !take.frames.empty();
    checks_.hold_as_proof(std::move(take.frames));
    choose_upright_frame();
    return std::move(take.survey);
  }

  Findings prepare(const FrameSet& given, std::vector<DepthMap>& maps) {
    Setting& setting = setting_at(given.number);
    validate(given, setting.rig);
    if (!is_upright_settled_ && has_depth(given)) {
      if (!lacks_masks(given)) refuse_options_for_masks(options_);
      settle_up(setting.rig, {&given, 1}, options_);
      choose_upright_frame();
      is_upright_settled_ = true;
    }
    std::optional<FrameSet> found;
    if (lacks_masks(given))
      found = setting.segmenter ? setting.segmenter->find_subjects(given).frame
                                : learner_.find_subjects(given, setting.rig);
    if (std::optional<FrameSet> marked = mark_occlusions(found ? *found : given, setting.rig))
      found = std::move(marked);

    set_upright(setting.rig);
    const std::vector<Emptied> steps = prepare_views(found ? *found : given, upright_, maps, device_, pixel_m_);
    HostMaps host_maps(maps);
    Findings findings = checks_.check(given, setting.rig, steps, host_maps.get());
    if (follows_rig_) follow_rig(given, host_maps.get(), setting, findings);
    return findings;
  }

 private:
  Setting& setting_at(std::int64_t number) {
    return *std::prev(
        std::ranges::upper_bound(settings_.begin() + 1, settings_.end(), number, {}, &Setting::first_frame));
  }

  /// Lets this frame correct the rig for those that come after it.
  void follow_rig(const FrameSet& frame, std::span<const DepthMap> maps, Setting& setting, Findings& findings) {
    if (!follower_) follower_.emplace(setting.rig);
    const std::optional<RigFollower::Change> change = follower_->add(frame, maps, findings.disagreement_m);
    if (!change) return;
    setting.rig = follower_->rig();
    if (setting.segmenter) setting.segmenter->set_poses(setting.rig);
    if (change->warning) findings.warnings.push_back(*change->warning + "; this is corrected from here on");
    if (const std::optional<int> camera = change->moved_camera) {
      setting.segmenter.reset();
      learner_.forget_after_move_of(*camera);
    }
  }

  void choose_upright_frame() {
    const Rig& rig = settings_[0].rig;
    const Vec3 up = up_direction(rig);
    world_from_upright_.setIdentity();
    world_from_upright_.linear() = upright_from_world(up, up.unitOrthogonal()).transpose();
    for (const Camera& camera : rig.cameras)
      world_from_upright_.translation() += camera.world_from_depth.translation() / float(rig.cameras.size());
    set_upright(rig);
  }

  void set_upright(const Rig& rig) {
    upright_ = rig;
    upright_.up = Vec3::UnitY();
    for (Camera& camera : upright_.cameras)
      camera.world_from_depth = world_from_upright_.inverse() * camera.world_from_depth;
  }

  StageOptions options_;
  Device device_;
  float pixel_m_;
  bool follows_rig_;
  bool is_upright_settled_ = false;
  std::vector<Setting> settings_;
  RoomLearner learner_;  ///< It serves where no survey has learnt the room.
  std::optional<RigFollower> follower_;
  FrameChecks checks_;
  Rig upright_;
  Pose world_from_upright_ = Pose::Identity();
};

Intake::Intake(const Rig& rig, StageOptions options, Device device, bool follow_rig, float pixel_m)
    : state_(std::make_unique<State>(rig, std::move(options), device, follow_rig, pixel_m)) {}
Intake::~Intake() = default;
Intake::Intake(Intake&&) noexcept = default;
Intake& Intake::operator=(Intake&&) noexcept = default;

Survey Intake::survey(FrameSource& source, bool correct_rig) { return state_->survey(source, correct_rig); }

Survey Intake::survey(std::vector<FrameSet> frames, bool correct_rig) {
  GivenFrames source(upright_rig(), std::move(frames));
  return survey(source, correct_rig);
}

const Rig& Intake::upright_rig() const { return state_->upright_rig(); }
const Pose& Intake::world_from_upright() const { return state_->world_from_upright(); }
Findings Intake::prepare(const FrameSet& given, std::vector<DepthMap>& maps) { return state_->prepare(given, maps); }

}  // namespace vrecon
