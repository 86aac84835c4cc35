#include <numeric>
#include <vrecon/sensor/intake.hpp>

#include "calibration/color_alignment.hpp"
#include "calibration/rig_timeline.hpp"
#include "support/rooms.hpp"

// Keeping a rig right through a capture.
namespace vrecon::test {
namespace {

/// Records the doll as it turns, by about 2 cm a frame at its hand.
FrameSet record_turning(const Rig& rig, std::int64_t number) {
  return record(mesh_of(performer(0.07f * float(number)), 0.008f), rig, 0.001f, number);
}

Rig with_bump(Rig rig, int camera, float angle_rad) {
  rig.cameras[camera].world_from_depth.rotate(Eigen::AngleAxisf(angle_rad, Vec3(0.3f, 1, 0).normalized()));
  return rig;
}

Rig with_poses(Rig rig, std::span<const Pose> poses) {
  for (std::size_t c = 0; c < poses.size(); ++c) rig.cameras[c].world_from_depth = poses[c];
  return rig;
}

RigTimeline timeline_of(const Rig& rig, std::int64_t frames, const std::function<FrameSet(std::int64_t)>& frame_at) {
  std::vector<std::int64_t> numbers(frames);
  std::iota(numbers.begin(), numbers.end(), 0);
  CaptureScans scans(numbers, rig.cameras.size(), [&](std::int64_t number) {
    return number >= 0 && number < frames ? scan_frame(frame_at(number), rig) : Moment();
  });
  return find_timeline(rig, scans, 6);
}

/// A stored capture whose second camera's images are numbered one too high.
class LateCameraCapture : public FrameSource, public FrameStore {  // NOLINT(misc-multiple-inheritance): interfaces.
 public:
  LateCameraCapture() {
    constexpr int kFrames = 12, kSpeed = 3;
    for (int number = 0; number < kFrames; ++number) {
      frames_.push_back(record_turning(rig_, std::int64_t{kSpeed} * number));
      index_.all_numbers.push_back(number);
    }
    index_.numbers = index_.all_numbers;
  }

  const Rig& rig() const override { return rig_; }
  std::optional<FrameSet> next() override { return try_read(next_++, true); }
  FrameStore* store() override { return this; }
  const CaptureIndex& index() const override { return index_; }
  std::uint64_t digest(std::int64_t number) const override { return number; }
  void shift_views(const std::vector<ViewShifts>& shifts) override { lag_ = 1 - shifts.at(0).frames.at(1); }

  FrameSet read(std::int64_t number, bool /*with_color*/) const override {
    FrameSet frame{.number = number, .views = frames_[number].views};
    frame.views[1] = number >= lag_ ? frames_[number - lag_].views[1] : View();
    return frame;
  }

 private:
  Rig rig_ = raised_ring(3);
  std::vector<FrameSet> frames_;
  CaptureIndex index_;
  std::int64_t next_ = 0;
  int lag_ = 1;
};

}  // namespace

TEST_CASE("A rig that is right has one epoch, with exactly its own poses") {
  const Rig rig = raised_ring(3);
  const RigTimeline timeline = timeline_of(rig, 40, [&](std::int64_t n) { return record_turning(rig, n); });
  REQUIRE(timeline.epochs.size() == 1);
  CHECK(timeline.epochs[0].frame_shifts == std::vector{0, 0, 0});
  CHECK(std::ranges::max(timeline.corrections_m) == 0);
}

TEST_CASE("A bump is found at its frame and laid to the camera that moved, even the first") {
  const auto [camera, first_frame] = GENERATE(std::pair{0, 23}, std::pair{1, 11}, std::pair{2, 31});
  const Rig rig = raised_ring(3), bumped = with_bump(rig, camera, 0.03f);
  const RigTimeline timeline =
      timeline_of(rig, 40, [&](std::int64_t n) { return record_turning(n < first_frame ? rig : bumped, n); });
  REQUIRE(timeline.epochs.size() == 2);
  CHECK(timeline.epochs[1].first_index == first_frame);
  CHECK(timeline.epochs[1].moved_camera == camera);
  CHECK(pose_error_m(with_poses(rig, timeline.epochs[0].poses), rig) < 0.001f);
  CHECK(pose_error_m(with_poses(rig, timeline.epochs[1].poses), bumped) < 0.003f);
}

TEST_CASE("Poses are corrected in a long capture that is empty but for a short stretch") {
  const Rig truth = raised_ring(3), rig = with_bump(truth, 1, 0.01f);
  const RigTimeline timeline = timeline_of(rig, 1000, [&](std::int64_t n) {
    return n >= 420 && n < 480 ? record_turning(truth, n) : record({}, truth, 0, n);
  });
  REQUIRE(timeline.epochs.size() == 1);
  CHECK(pose_error_m(with_poses(rig, timeline.epochs[0].poses), truth) < 0.003f);
}

TEST_CASE("A colour camera is turned until its photos fit the outlines, and a right one is left alone") {
  const float error_rad = GENERATE(0.0f, 0.6f, -1.2f) * kPi / 180;
  Rig truth = ring(1);
  truth.cameras[0].color = {640, 600, 720, 720, 319.5f, 299.5f};
  truth.cameras[0].color_from_depth.translation() = Vec3(-0.03f, 0, 0);
  Rig rig = truth;
  Camera& camera = rig.cameras[0];
  camera.color_from_depth.prerotate(Eigen::AngleAxisf(error_rad, Vec3(0.6f, 0.8f, 0)));

  OutlineProfiles profiles;
  for (const std::int64_t number : {0, 20, 40}) {
    const FrameSet frame = record_turning(truth, number);
    profiles.add(prepare(frame, rig)[0], frame.views[0].color, camera);
  }
  CHECK((align_color_camera(camera, profiles) > 0) == (error_rad != 0));
  const Vec3 axis = camera.color_from_depth.linear().col(2);
  CHECK(axis.cross(Vec3::UnitZ()).norm() < 0.1f * kPi / 180);
}

TEST_CASE("A survey finds a camera that is out of step, and leaves its source as it was") {
  LateCameraCapture capture;
  const FrameSet before = capture.read(5, true);
  const Survey survey = Intake(capture.rig(), {.refine_poses = true}).survey(capture);
  REQUIRE(survey.view_shifts.size() == 1);
  CHECK(survey.view_shifts[0].frames == std::vector{0, 1, 0});
  REQUIRE(survey.warnings.size() == 1);
  CHECK(survey.warnings[0].code == WarningCode::kCameraOutOfStep);
  CHECK(survey.warnings[0].camera == "cam1");
  CHECK((capture.read(5, true).views[1].depth.pixels == before.views[1].depth.pixels));
  CHECK(capture.next().value_or(before).number == 0);

  capture.shift_views(survey.view_shifts);
  CHECK(Intake(capture.rig(), {.refine_poses = true}).survey(capture).warnings.empty());
}

TEST_CASE("Frames that come one by one correct wrong poses, and then a camera that is bumped") {
  constexpr int kBumpFrame = 12;
  const Rig truth = raised_ring(3), bumped = with_bump(truth, 2, 0.04f);
  Intake intake(with_bump(truth, 1, 0.01f), {.refine_poses = true});
  std::vector<DepthMap> maps;
  std::vector<Warning> warnings;
  for (int number = 0; number < 2 * kBumpFrame; ++number) {
    const FrameSet frame = record_turning(number < kBumpFrame ? truth : bumped, std::int64_t{3} * number);
    std::ranges::copy(intake.prepare(frame, maps).warnings, std::back_inserter(warnings));
    if (number == kBumpFrame - 1) CHECK(pose_error_m(intake.upright_rig(), truth) < 0.003f);
  }
  CHECK(pose_error_m(intake.upright_rig(), bumped) < 0.003f);
  const auto moved = std::ranges::find(warnings, WarningCode::kCameraMoved, &Warning::code);
  REQUIRE(moved != warnings.end());
  CHECK(moved->camera == "cam2");
  CHECK_THAT(moved->text, ContainsSubstring("cam2: ") && ContainsSubstring("corrected from here on"));
}

}  // namespace vrecon::test
