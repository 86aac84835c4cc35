#include "train/depth_faults.hpp"

#include "support/scenes.hpp"

namespace vrecon::test {

TEST_CASE("A finger loses its depth but not its mask, and the body keeps its depth") {
  const Rig rig = ring(1);
  const Camera& camera = rig.cameras[0];
  const View clean = record(mesh_of({ball(Vec3::Zero(), 0.15f), {Vec3::Zero(), {0.3f, 0, 0}, 0.008f}}), rig).views[0];
  const auto depth_at = [&](const View& view, const Vec3& point_m) {
    const Vec3 seen = camera.depth_viewpoint().project(point_m);
    return camera.depth_unit_m * float(view.depth(round_int(seen.x()), round_int(seen.y())));
  };
  const Vec3 finger_m(0.25f, 0, 0);
  REQUIRE(depth_at(clean, finger_m) > 0);

  // Some cameras resolve thin parts, so several are tried.
  constexpr int kCameras = 10;
  int lost = 0;
  Random random(1);
  for (int i = 0; i < kCameras; ++i) {
    View view = clean;
    DepthFaults{.blur_m = 0.008f, .thinnest_m = 0.03f}.apply(view, camera, random);
    lost += int(depth_at(view, finger_m) == 0);
    CHECK(view.mask.pixels == clean.mask.pixels);
    CHECK(std::abs(depth_at(view, Vec3::Zero()) - depth_at(clean, Vec3::Zero())) < 0.001f);
  }
  CHECK((lost > 0 && lost < kCameras));
}

}  // namespace vrecon::test
