#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "depth/depth_filter.hpp"
#include "support/instruction_sets.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

float largest_difference(const DeviceImage<float>& a, const DeviceImage<float>& b) {
  float largest = 0;
  for (int i = 0; i < a.pixels.size(); ++i) largest = std::max(largest, std::abs(a.pixels[i] - b.pixels[i]));
  return largest;
}

}  // namespace

TEST_CASE("The vectorised depth filters agree with their functors") {
  const DepthMap map = prepare(record(mesh_of(doll()), ring(1), 0.002f), ring(1)).at(0);
  const DeviceImage<float>& depth = map.depth_m;
  const Planes guess = guess_planes(depth, map.pixel_m);
  Planes expected(depth), found(depth);
  FitPlanes fit{.depth_m = depth.view(),
                .guess = guess.view(),
                .output = expected.span(),
                .radius_px = 4.1f,
                .range_m = 0.016f,
                .pixel_m = map.pixel_m};
  parallel_for(std::ssize(depth.pixels), fit);
  fit.output = found.span();

  for_each_instruction_set([&] {
    apply(fit);
    CHECK(largest_difference(found.depth_m, expected.depth_m) < 1e-5f);
    CHECK(largest_difference(found.slope_x_m, expected.slope_x_m) < 1e-5f);
    CHECK(largest_difference(found.slope_y_m, expected.slope_y_m) < 1e-5f);
    CHECK(largest_difference(found.support, expected.support) < 1e-4f);
    CHECK(largest_difference(found.roughness_m, expected.roughness_m) < 1e-4f);
    for (const bool vertical : {false, true}) {
      DeviceImage<float> slow = depth, fast = depth;
      Erode erosion{.input = depth.view(),
                    .output = slow.span(),
                    .radius = 7,
                    .vertical = vertical,
                    .square_cost = 0.03125f,
                    .linear_cost = 0.0625f};
      parallel_for(std::ssize(depth.pixels), erosion);
      erosion.output = fast.span();
      apply(erosion);
      CHECK(largest_difference(fast, slow) == 0);
    }
  });
}

TEST_CASE("Filtering moves neither a slanted plane nor the two sides of a step") {
  DeviceImage<float> depth(Device::kCpu, 96, 64, 0);
  for (int y = 16; y < 48; ++y) {
    for (int x = 16; x < 80; ++x) depth(x, y) = (x < 50 ? 2 : 2.2f) + 0.006f * float(x) - 0.002f * float(y);
  }
  depth(30, 30) = 0;
  const Planes planes = fit_planes(depth, 0.0045f, guess_planes(depth, 0.0045f), 6.9f);
  CHECK(largest_difference(planes.depth_m, depth) < 5e-5f);
  CHECK(std::abs(planes.slope_x_m(49, 20) - 0.006f) < 5e-5f);
}

TEST_CASE("The nearest seed is the one that a full search finds") {
  Random random(2);
  DeviceImage<float> image(Device::kCpu, 64, 40, kFar);
  std::vector<Eigen::Vector2i> seeds;
  for (int i = 0; i < 5; ++i) {
    const Eigen::Vector2i seed{random.below(64), random.below(40)};
    seeds.push_back(seed);
    image(seed.x(), seed.y()) = 0;
  }
  find_nearest_seeds(image);
  int wrong = 0;
  for (int i = 0; i < 64 * 40; ++i) {
    const Eigen::Vector2i pixel(i % 64, i / 64);
    float least = kFilterMargin;
    for (const Eigen::Vector2i& seed : seeds) least = std::min(least, (seed - pixel).cast<float>().norm());
    const SeedOffset offset(image.pixels[i]);
    wrong += int(offset.distance_px() != least);
    wrong += int(offset.found && std::ranges::count(seeds, pixel + Eigen::Vector2i(offset.dx, offset.dy)) == 0);
  }
  CHECK(wrong == 0);
}

TEST_CASE("Prepared depth lies on the surface, at any resolution and through a distorting lens") {
  Rig rig = ring(1);
  const int zoom = GENERATE(1, 3);
  const auto k = float(zoom);
  rig.cameras[0].depth = {.width = 240 * zoom + 1,
                          .height = 220 * zoom,
                          .fx = 270 * k,
                          .fy = 270 * k,
                          .cx = 110 * k,
                          .cy = 115 * k,
                          .distortion = {.k1 = -0.3f, .p1 = 0.01f}};
  const DepthMap map = prepare(record(mesh_of(doll()), rig), rig).at(0);
  CHECK(std::abs(map.pixel_m - 0.0042f) < 0.0003f);
  const std::vector<Vec3> points_m = measured_points(map, 1);
  CHECK(points_m.size() > 4000);
  CHECK(mean_error_m(doll(), points_m) < 0.0002f);
}

TEST_CASE("Flying pixels and the wall behind a loose mask are dropped") {
  const Rig rig = ring(1);
  FrameSet frame = record(mesh_of(doll()), rig);
  View& view = frame.views[0];
  const Image<std::uint8_t> tight = view.mask;
  Random random(4);
  for (int y = 0; y < tight.height; ++y) {
    for (int x = 2; x < tight.width - 2; ++x) {
      if (tight(x, y) == 0) view.depth(x, y) = 30000;
      if (tight(x, y) != 0 && random.chance(0.01f)) view.depth(x, y) += 1000 + random.below(9000);
      view.mask(x, y) = tight(x - 2, y) | tight(x, y) | tight(x + 2, y);
    }
  }
  const std::vector<Vec3> points_m = measured_points(prepare(frame, rig).at(0), 1);
  CHECK(points_m.size() > 4000);
  CHECK(std::ranges::all_of(points_m, [](const Vec3& p) { return std::abs(distance_m(doll(), p)) < 0.002f; }));
}

TEST_CASE("A finger whose depth spills over its outline is not taken for background") {
  const Rig rig = ring(1);
  View view{{240, 220}, {240, 220}, {}};
  for (int y = 50; y < 70; ++y) {
    for (int x = 99; x < 104; ++x) view.depth(x, y) = 12000;
    for (int x = 100; x < 103; ++x) view.mask(x, y) = 1;
  }
  DepthMap map;
  REQUIRE(prepare_depth(view, rig.cameras[0], map) == PrepareStatus::kOk);
  CHECK(measured_points(map, 1).size() == 3 * 20);
}

TEST_CASE("An empty view says why it is empty") {
  const Rig rig = ring(1);
  DepthMap map;
  View view;
  CHECK(prepare_depth(view, rig.cameras[0], map) == PrepareStatus::kDropped);
  view = {{240, 220}, {240, 220}, {}};
  CHECK(prepare_depth(view, rig.cameras[0], map) == PrepareStatus::kEmptyMask);
  view.mask(50, 50) = 1;
  CHECK(prepare_depth(view, rig.cameras[0], map) == PrepareStatus::kNoDepthInMask);
  view.depth(50, 50) = 12000;
  CHECK(prepare_depth(view, rig.cameras[0], map) == PrepareStatus::kDepthRemoved);
}

}  // namespace vrecon::test
