#include "calibration/calibration.hpp"

#include "calibration/registration.hpp"
#include "support/rooms.hpp"

namespace vrecon::test {

TEST_CASE("Wrong poses are mended from the subject, and good ones are left exactly as they are") {
  const Rig truth = raised_ring(GENERATE(3, 4));
  std::vector<Moment> moments;
  for (const float turn_rad : {0.0f, 1.5f, 3.0f})
    moments.push_back(scan_frame(record(mesh_of(performer(turn_rad)), truth, 0.001f), truth));
  Rig rig = truth;
  CHECK(std::ranges::max(refine_poses(rig, moments)) == 0);
  CHECK(rig.cameras[1].world_from_depth.matrix() == truth.cameras[1].world_from_depth.matrix());
  Random random(1);
  for (Camera& camera : std::span(rig.cameras).subspan(1))
    camera.world_from_depth.rotate(random.turn(0.005f)).translate(0.01f * random.direction());
  REQUIRE(pose_error_m(rig, truth) > 0.008f);
  refine_poses(rig, moments);
  CHECK(pose_error_m(rig, truth) < 0.002f);
}

TEST_CASE("A turning subject gives the poses from nothing, and a round one says that it cannot") {
  const Rig truth = raised_ring(GENERATE(3, 4));
  Rig rig = truth;
  rig.up.reset();
  for (Camera& camera : rig.cameras) camera.world_from_depth.setIdentity();
  std::vector<FrameSet> frames(6);
  for (int f = 0; f < 6; ++f) frames[f] = record_room(performer(float(f)), truth);
  Rig failed = rig;
  calibrate_from_person(rig, frames);
  CHECK(pose_error_m(rig, truth) < 0.003f);
  REQUIRE(stand_on_floor(rig, frames));
  for (std::size_t c = 0; c < rig.cameras.size(); ++c) {
    CHECK(std::abs(rig.cameras[c].world_from_depth.translation().y() + kFloorM -
                   truth.cameras[c].world_from_depth.translation().y()) < 0.003f);
  }
  frames.assign(2, record_room({{{0, kFloorM, 0}, {0, 0.2f, 0}, 0.12f}}, truth));
  CHECK_THROWS_WITH(calibrate_from_person(failed, frames), ContainsSubstring("no one pose"));
}

TEST_CASE("A target's points give the poses despite an outlier, but not for a camera that never shares them") {
  const Rig truth = ring(4);
  Random random(1);
  std::vector<TargetDetection> detections(9, TargetDetection(4));
  for (std::size_t s = 0; s < detections.size(); ++s) {
    for (int i = 0; i < 15; ++i) {
      const Vec3 point_m = random.normal3(0.2f);
      for (const std::size_t c : {s % 3, s % 3 + 1}) {
        detections[s][c].emplace_back(truth.cameras[c].world_from_depth.inverse() * point_m +
                                      random.normal3(s == 0 ? 0.1f : 0.0005f));
      }
    }
  }
  Rig rig = truth;
  calibrate_from_target(rig, detections);
  CHECK(pose_error_m(rig, truth) < 0.001f);
  for (TargetDetection& detection : detections) detection[3].clear();
  CHECK_THROWS_WITH(calibrate_from_target(rig, detections), ContainsSubstring("cam3: it never sees"));
}

}  // namespace vrecon::test
