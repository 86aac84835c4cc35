#include <vrecon/sensor/intake.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

FrameDiagnostics diagnose(const Rig& rig, const FrameSet& frame) { return Intake(rig).prepare(frame).diagnostics; }

}  // namespace

TEST_CASE("The rational lens model gives OpenCV's pixel, and rays undo it") {
  const Distortion distortion{
      .k1 = 3.1f, .k2 = 1.9f, .p1 = 1e-4f, .p2 = -2e-4f, .k3 = 0.095f, .k4 = 3.43f, .k5 = 2.92f, .k6 = 0.51f};
  const Lens lens{
      .width = 640, .height = 576, .fx = 504, .fy = 504.2f, .cx = 324.3f, .cy = 291.6f, .distortion = distortion};
  // The expected pixel comes from cv2.projectPoints.
  CHECK((lens.project_px({0.5f, -0.3f, 1.2f}) - Vec2(519.352f, 174.520f)).norm() < 0.01f);
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    const Vec2 pixel{random.uniform(0, 639), random.uniform(0, 575)};
    CHECK((lens.project_px(2 * lens.ray(pixel.x(), pixel.y())) - pixel).norm() < 0.01f);
  }
}

TEST_CASE("Up is found from the cameras in any world, also when they lie on their sides") {
  const float roll_rad = GENERATE(0.0f, kPi / 2);
  const Eigen::Quaternionf turn = Random(3).turn(2);
  Rig rig = ring(3);
  for (Camera& camera : rig.cameras) {
    camera.world_from_depth = turn * camera.world_from_depth * Eigen::AngleAxisf(roll_rad, Vec3::UnitZ());
  }
  CHECK(up_direction(rig).dot(turn * Vec3::UnitY()) > 0.99f);
}

TEST_CASE("A sound rig passes without a warning, with any number of cameras") {
  const Rig rig = ring(GENERATE(1, 2, 3, 8));
  CHECK(diagnose(rig, record(mesh_of(doll()), rig, 0.002f)).warnings.empty());
}

TEST_CASE("A pose or unit that does not fit names its camera and what would fit") {
  Rig rig = ring(3);
  const Pose shifted_from_world(Eigen::Translation3f(0.4f, 1, -0.3f) * Eigen::AngleAxisf(0.7f, Vec3::UnitY()));
  const FrameSet frame = record(mesh_of(doll()), rig, 0.001f);
  for (Camera& camera : rig.cameras) camera.world_from_depth = shifted_from_world * camera.world_from_depth;
  const int wrong = GENERATE(0, 1, 2);
  Camera& camera = rig.cameras[wrong];
  std::string hint;
  SECTION("inverted") {
    camera.world_from_depth = camera.world_from_depth.inverse();
    hint = "its world_from_depth were inverted";
  }
  SECTION("OpenGL axes") {
    camera.world_from_depth.linear().rightCols<2>() *= -1;
    hint = "OpenGL";
  }
  SECTION("a quarter of the unit") {
    camera.depth_unit_m *= 4;
    hint = "depth_unit_m were multiplied by 0.25";
  }
  SECTION("a tenth of the unit") {
    camera.depth_unit_m *= 10;
    hint = "depth_unit_m 0.001 the subject is 11.";
  }
  SECTION("half a metre off") {
    camera.world_from_depth.translation().y() += 0.5f;
    hint = "expected views that overlap";
  }
  SECTION("mirrored") {
    camera.world_from_depth.linear().col(0) *= -1;
    hint = "mirrored";
  }
  CHECK_THROWS_WITH(diagnose(rig, frame), Catch::Matchers::StartsWith(camera.name) && ContainsSubstring(hint));
}

TEST_CASE("Poses that are all inverted are recognised") {
  Rig rig = ring(3);
  const FrameSet frame = record(mesh_of(doll()), rig, 0.001f);
  for (Camera& camera : rig.cameras) {
    camera.world_from_depth = (Eigen::Translation3f(0.5f, 1, 0.2f) * camera.world_from_depth).inverse();
  }
  CHECK_THROWS_WITH(diagnose(rig, frame), ContainsSubstring("for every camera, world_from_depth were inverted"));
}

TEST_CASE("Disagreement is measured for each camera") {
  Rig rig = ring(6);
  FrameSet frame = record(mesh_of({ball(Vec3::Zero(), 0.25f)}), rig);
  for (const std::optional<float>& gap_m : diagnose(rig, frame).disagreement_m) CHECK(gap_m.value_or(1) < 0.0005f);

  for (std::uint16_t& depth : frame.views[2].depth.pixels) depth -= depth > 0 ? 300 : 0;
  const FrameDiagnostics diagnostics = diagnose(rig, frame);
  CHECK(std::abs(diagnostics.disagreement_m[2].value_or(0) - 0.022f) < 0.008f);
  CHECK(diagnostics.disagreement_m[5].value_or(1) < 0.0005f);
  const auto warning = std::ranges::find(diagnostics.warnings, "cam2", &Warning::camera);
  REQUIRE(std::ranges::count(diagnostics.warnings, "cam2", &Warning::camera) == 1);
  CHECK(warning->code == WarningCode::kDisagreement);
  CHECK(warning->text.starts_with("cam2"));
}

TEST_CASE("Once the rig has fitted, a frame that does not is only a warning") {
  const Rig rig = ring(3);
  Intake intake(rig);
  std::vector<DepthMap> maps;
  FrameSet frame = record(mesh_of(doll()), rig);
  intake.prepare(frame, maps);
  frame.views[1] = record(mesh_of({ball({0.1f, 0.3f, -0.35f}, 0.1f)}), rig).views[1];
  const Warning warning = intake.prepare(frame, maps).warnings.at(0);
  CHECK(warning.code == WarningCode::kNoOverlap);
  CHECK(warning.camera == "cam1");
  CHECK_THAT(warning.text, ContainsSubstring("cam1: its view does not overlap"));
}

TEST_CASE("What is wrong with one view is a warning with its own code and that view's camera") {
  const Rig rig = ring(3);
  Intake intake(rig);
  FrameSet frame = record(mesh_of(doll()), rig);
  REQUIRE(intake.prepare(frame).diagnostics.warnings.empty());
  View& view = frame.views[1];
  WarningCode expected = WarningCode::kOther;
  SECTION("dropped") {
    view = {};
    expected = WarningCode::kMissingView;
  }
  SECTION("an empty mask") {
    std::ranges::fill(view.mask.pixels, 0);
    expected = WarningCode::kEmptyMask;
  }
  SECTION("no depth") {
    std::ranges::fill(view.depth.pixels, 0);
    expected = WarningCode::kNoDepthInMask;
  }
  SECTION("no photo") {
    view.color = {};
    expected = WarningCode::kMissingPhoto;
  }
  const PreparedFrame prepared = intake.prepare(frame);
  REQUIRE(prepared.diagnostics.warnings.size() == 1);
  CHECK(prepared.diagnostics.warnings[0].code == expected);
  CHECK(prepared.diagnostics.warnings[0].camera == "cam1");
  CHECK(prepared.maps.size() == (expected == WarningCode::kMissingPhoto ? 3 : 2));
}

TEST_CASE("A prepared frame has its number, photos and warnings, and leads back to the rig's world") {
  const Pose tilt(Eigen::Translation3f(0.4f, 1, -0.3f) * Eigen::AngleAxisf(0.7f, Vec3::UnitX()));
  FrameSet frame = record(mesh_of(doll()), ring(3), 0, 17);
  frame.warnings = {camera_warning(WarningCode::kDamagedPhoto, "cam0", "its photo is damaged")};
  Rig rig = ring(3);
  rig.up = Vec3::UnitY();
  const PreparedFrame prepared = Intake(transform(rig, tilt)).prepare(frame);
  CHECK(prepared.number == 17);
  CHECK(prepared.diagnostics.warnings == frame.warnings);
  CHECK((prepared.photos->at(2).pixels == frame.views[2].color.pixels));
  CHECK(prepared.world_from_upright.linear().col(1).isApprox(tilt.linear().col(1)));
  std::vector<Vec3> points_m = measured_points(prepared.maps.at(1), 1);
  for (Vec3& point_m : points_m) point_m = tilt.inverse() * prepared.world_from_upright * point_m;
  CHECK(mean_error_m(doll(), points_m) < 0.0002f);
}

TEST_CASE("A subject that runs out of every image is reported") {
  const Rig rig = ring(3);
  const FrameSet frame = record(mesh_of({{{0, -0.9f, 0}, {0, 0.2f, 0}, 0.1f}}), rig);
  const Warning warning = diagnose(rig, frame).warnings.at(0);
  CHECK(warning.code == WarningCode::kCutOff);
  CHECK_THAT(warning.text, ContainsSubstring("cut off"));
}

}  // namespace vrecon::test
