#include <algorithm>
#include <vrecon/metrics/comparison.hpp>

#include "support/scenes.hpp"
#include "synth/bake.hpp"
#include "synth/outer_surface.hpp"
#include "synth/puppet.hpp"
#include "synth/simulated_capture.hpp"

namespace vrecon::test {

TEST_CASE("A perfect sensor measures the true surface, and a noisy one follows the time-of-flight law") {
  const Shape shape = {ball(Vec3::Zero(), 0.3f)};
  const Mesh mesh = mesh_of(shape);
  const RayScene scene(mesh);
  const Rig rig = ring(1);
  Random random(1);
  const View perfect = vrecon::record(mesh, scene, rig.cameras[0], SensorModel::perfect(), 0, random);
  CHECK(mean_error_m(shape, measured_points(prepare({0, {perfect}}, rig).at(0), 1)) < 0.0001f);

  const View noisy = vrecon::record(mesh, scene, rig.cameras[0], {.bias_m = 0}, 0, random);
  // These 40 x 40 pixels show the middle of the ball, 0.91 m away. The depth unit is 0.1 mm.
  float sum = 0;
  for (int y = 90; y < 130; ++y) {
    for (int x = 100; x < 140; ++x) sum += square(0.1f * float(noisy.depth(x, y) - perfect.depth(x, y)));
  }
  constexpr float kLawMm = 1.5f - 0.5f * 0.91f + 0.3f * square(0.91f);
  CHECK(std::abs(std::sqrt(sum / 1600) / kLawMm - 1) < 0.1f);
}

TEST_CASE("A sample's labels are the true signed distances") {
  const Shape shape = {{{0, 0.3f, 0}, {0.1f, 0.9f, 0}, 0.15f}};
  Random random(2);
  const bool clip = GENERATE(false, true);
  const Sample sample = bake_sample([&](float) { return mesh_of(shape); }, clip, random);
  CHECK(sample.neighbours.size() == (clip ? 2 : 0));
  const auto is_right = [&](const Vec3& p, float label_m) {
    return std::abs(clamp(distance_m(shape, p), -kDistanceLimitM, kDistanceLimitM) - label_m) < 0.0005f;
  };
  std::size_t right = 0;
  for (std::size_t i = 0; i < sample.points_m.size(); ++i)
    right += int(is_right(sample.points_m[i], sample.distances_m[i]));
  CHECK(right > sample.points_m.size() * 99 / 100);
  const Vec3i middle = sample.lattice.size / 2;
  for (Vec3i node(-2, middle.y(), middle.z()); node.x() < sample.lattice.size.x() + 2; ++node.x()) {
    CHECK(is_right(sample.lattice.position_m(node), sample.lattice.distance_m(node)));
  }
}

TEST_CASE("The puppet is closed, life-sized and moves") {
  const Mesh first = make_puppet(0);
  CHECK(count_open_edges(first) == 0);
  CHECK(std::abs(bounds(first).sizes().y() - 1.78f) < 0.08f);
  CHECK(compare(first, make_puppet(0.2f), {.samples = 2000}).chamfer_mm > 3);
}

TEST_CASE("A simulated capture is fixed by its seed") {
  const auto depth_of = [](std::uint32_t seed) {
    return SimulatedCapture(make_puppet, {.cameras = 1, .seed = seed}).record(3).views.at(0).depth.pixels;
  };
  CHECK((depth_of(1) == depth_of(1)));
  CHECK((depth_of(1) != depth_of(2)));
}

TEST_CASE("Dressed figures, alone, in pairs and with props, are of human size and move smoothly") {
  const Path assets = shared_file("assets/humans");
  const Cast cast(assets);
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const int people = 1 + int(seed % 2);
    const Performance performance = cast.perform(
        {.people = people, .props = seed >= 4, .split = seed < 2 ? Split::kValidation : Split::kTraining}, random);
    const Mesh now = performance(0), next = performance(1 / 30.0f);
    const double area = area_m2(outer_surface(now, RayScene(now))) / people;
    CHECK((area > 0.6 && area < 5));
    CHECK(now.colors.size() == now.vertices.size());
    CHECK(compare(now, next, {.samples = 2000}).chamfer_mm < 40);
  }
}

}  // namespace vrecon::test
