#include <algorithm>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/marching_cubes.hpp>

#include "fusion/still_volume.hpp"
#include "fusion/tracking.hpp"
#include "pipeline/reconstructor/sliding_window.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

constexpr float kNoiseM = 0.0015f;

/// Records a shape with one noisy camera. Each frame number has its own noise.
TrackableFrame observe(const Shape& shape, int number, float noise_m = kNoiseM) {
  return TrackableFrame(prepare(record(mesh_of(shape), ring(1), noise_m, number), ring(1)));
}

/// This holds the points of the middle of three frames, before and after sliding fusion.
struct Fused {
  std::vector<Vec3> measured_m, fused_m;
  float tracked_share = 0;

  explicit Fused(const std::array<Shape, 3>& shapes) {
    const std::array frames = {observe(shapes[0], 0), observe(shapes[1], 1), observe(shapes[2], 2)};
    const FusedViews fused = fuse_window(frames[1], {frames[0]}, {frames[2]});
    tracked_share = fused.tracked_share;
    measured_m = measured_points(frames[1].maps().at(0), 1);
    fused_m = measured_points(fused.maps.at(0), 1);
  }

  /// Returns the share of the mean error that fusion removed.
  float error_reduction(const Shape& truth) const {
    return 1 - mean_error_m(truth, fused_m) / mean_error_m(truth, measured_m);
  }
  float worst_error_m(const Shape& truth) const {
    float worst = 0;
    for (const Vec3& point : fused_m) worst = std::max(worst, std::abs(distance_m(truth, point)));
    return worst;
  }
};

Eigen::AngleAxisf elbow(float bend_rad) { return {bend_rad, Vec3(0, -0.6f, 0.8f)}; }

/// Returns an arm that is bent at the elbow. The lump at its end keeps the forearm from sliding along itself unseen.
Shape arm(float bend_rad) {
  const auto fore = [&](float x, float y) { return Vec3(elbow(bend_rad) * Vec3(x, y, 0)); };
  return {{{-0.3f, 0, 0}, Vec3::Zero(), 0.05f},
          {Vec3::Zero(), fore(0.25f, 0), 0.045f},
          {fore(0.25f, -0.02f), fore(0.27f, 0.03f), 0.05f}};
}

/// Returns two upright rods with a gap between them, one on each side of x = 0.
Shape hands(float gap_m) {
  const float x = 0.04f + gap_m / 2;
  return {{{-x, -0.15f, 0}, {-x, 0.15f, 0}, 0.04f}, {{x, -0.15f, 0}, {x, 0.15f, 0}, 0.04f}};
}

}  // namespace

TEST_CASE("A TSDF of noisy views lies on the shape, and is open where nothing was measured") {
  const Rig rig = ring(3);
  VoxelGrid grid;
  fuse_tsdf(prepare(record(mesh_of(doll()), rig, 0.001f), rig), 0.005f, grid);
  const Mesh mesh = marching_cubes(grid);
  CHECK(mean_error_m(doll(), mesh.vertices) < 0.0007f);
  CHECK(std::abs(area_m2(mesh) / area_m2(mesh_of(doll())) - 0.95) < 0.15);
  CHECK(count_open_edges(mesh) > 0);
}

TEST_CASE("A copy of a trackable frame outlives its original") {
  static_assert(!std::is_copy_constructible_v<DeformationGraph> && !std::is_copy_constructible_v<ViewSurface>);
  const TrackableFrame before = observe(arm(0), 0);
  auto original = std::make_unique<TrackableFrame>(observe(arm(0.05f), 1));
  const FusedViews expected = fuse_window(*original, {before}, {});
  const TrackableFrame copy = *original;
  original.reset();
  const TrackableFrame reuses_the_memory = observe(hands(0.1f), 2);
  CHECK(expected.tracked_share > 0.8f);
  const FusedViews found = fuse_window(copy, {before}, {});
  CHECK((found.maps.at(0).depth_m.pixels.download() == expected.maps.at(0).depth_m.pixels.download()));
}

TEST_CASE("Tracking recovers a bend") {
  constexpr float kBendRad = 0.2f;
  const TrackableFrame straight = observe(arm(0), 0), bent = observe(arm(kBendRad), 1);
  const std::vector<TrackingGraphs> graphs = build_graphs(TrackableSurfaces::of(straight));
  const TrackingRequest request{.source = graphs.data(), .targets = {TrackableSurfaces::of(bent).data()}};
  const DeviceImage<TrackedSurfel> tracked = track(std::span(&request, 1))[0][0].surfels;
  const Pose world_from_camera = ring(1).cameras[0].world_from_depth;
  std::vector<Vec3> moved_m;
  float error_m = 0, motion_m = 0;
  for (const SkinningWeights& skinning : graphs[0].fine.skinning) {
    const Vec3 local_m = TrackableSurfaces::of(straight)[0].view().surfels.data[skinning.surfel].point_m;
    const Vec3 from_m = world_from_camera * local_m;
    const Vec3 to_m = from_m.x() > 0 ? Vec3(elbow(kBendRad) * from_m) : from_m;
    moved_m.emplace_back(world_from_camera * Vec3(tracked.pixels[skinning.surfel].warp * local_m.homogeneous()));
    error_m += (moved_m.back() - to_m).norm();
    motion_m += (from_m - to_m).norm();
  }
  CHECK(mean_error_m(arm(kBendRad), moved_m) < 0.001f);
  CHECK(error_m < 0.35f * motion_m);
}

TEST_CASE("Tracking options reach the solver: with no iterations, a bent forearm is lost") {
  const TrackableFrame straight = observe(arm(0), 0), bent = observe(arm(0.3f), 1);
  const std::vector<TrackingGraphs> graphs = build_graphs(TrackableSurfaces::of(straight));
  const TrackingRequest request{.source = graphs.data(), .targets = {TrackableSurfaces::of(bent).data()}};
  const auto total_trust = [&](const TrackingOptions& options) {
    return track(std::span(&request, 1), options)[0][0].total_trust.read(0);
  };
  TrackingOptions idle;
  idle.solver.iterations = 0;
  CHECK(total_trust(idle) < 0.9f * total_trust({}));
}

TEST_CASE("Sliding fusion returns each surfel's motion, in the maps' frame") {
  constexpr float kBendRad = 0.2f;
  const FusedViews fused = fuse_window(observe(arm(0), 0), {}, {observe(arm(kBendRad), 1)});
  std::vector<Vec3> points_m, moved_m;
  for (const SurfelMotion& surfel : fused.motion.at(0)) {
    REQUIRE((surfel.backward_trust == 0 && surfel.backward_m.isZero()));
    points_m.push_back(surfel.point_m);
    if (surfel.forward_trust > 0) moved_m.emplace_back(surfel.point_m + surfel.forward_m);
  }
  CHECK(moved_m.size() > points_m.size() / 2);
  CHECK(mean_error_m(arm(0), points_m) < 0.001f);
  CHECK(mean_error_m(arm(kBendRad), moved_m) < 0.001f);
  CHECK(mean_error_m(arm(kBendRad), points_m) > 0.003f);
}

TEST_CASE("Sliding fusion takes 30% off the depth error of a moving arm") {
  const Fused fused({arm(-0.15f), arm(0), arm(0.15f)});
  CHECK(fused.tracked_share > 0.8f);
  CHECK(fused.error_reduction(arm(0)) > 0.3f);
}

TEST_CASE("Hands that clap and part are not joined, and both are followed") {
  const TrackableFrame touching = observe(hands(0), 1, 0.0005f);
  const std::vector<TrackingGraphs> graphs = build_graphs(TrackableSurfaces::of(touching));
  for (const DeformationGraph* graph : {&graphs[0].coarse, &graphs[0].fine}) {
    int edges_across = 0;
    for (const GraphNode& node : graph->nodes) {
      for (int e = 0; e < node.edge_count; ++e) {
        const GraphNode& neighbour = graph->nodes[node.neighbours[e]];
        if (node.rest_m.x() < -0.005f && neighbour.rest_m.x() > 0.005f) ++edges_across;
      }
    }
    CHECK(edges_across == 0);
  }
  const Fused fused({hands(0.06f), hands(0), hands(0.05f)});
  CHECK(fused.tracked_share > 0.8f);
  CHECK(fused.error_reduction(hands(0)) > 0.25f);
}

TEST_CASE("A coat that leaves a body stays apart from it") {
  const auto dressed = [](float lift_m) {
    Shape shape = {{{0, -0.15f, 0}, {0, 0.15f, 0}, 0.13f}};
    for (int i = 0; i < 10; ++i) {
      const float angle = 0.1f * float(i);
      const Vec3 at(0.135f * std::sin(angle), 0, 0.135f * std::cos(angle) + lift_m);
      shape.push_back({at - 0.13f * Vec3::UnitY(), at + 0.13f * Vec3::UnitY(), 0.012f});
    }
    return shape;
  };
  for (const float lift_m : {0.0f, 0.03f}) {
    const Fused fused({dressed(0), dressed(lift_m), dressed(lift_m + 0.03f)});
    CHECK(fused.error_reduction(dressed(lift_m)) > 0.2f);
    CHECK(fused.worst_error_m(dressed(lift_m)) < 4.5f * kNoiseM);
  }
}

TEST_CASE("A limb that jumps 20 cm leaves no ghost") {
  const auto figure = [](float height_m) {
    return Shape{{{0, -0.2f, 0}, {0, 0.2f, 0}, 0.11f}, {{-0.2f, height_m, 0.16f}, {0.25f, height_m, 0.16f}, 0.035f}};
  };
  const Fused fused({figure(-0.2f), figure(0), figure(0.2f)});
  CHECK(fused.fused_m.size() == fused.measured_m.size());
  CHECK(fused.worst_error_m(figure(0)) < 4.5f * kNoiseM);
  CHECK(fused.error_reduction(figure(0)) > 0.1f);
}

TEST_CASE("With nothing to track into, the measured depth stays") {
  const Shape elsewhere = {ball({-0.35f, 0.35f, 0}, 0.06f)};
  const Fused fused({elsewhere, doll(), elsewhere});
  CHECK(fused.tracked_share == 0);
  CHECK(fused.fused_m == fused.measured_m);
}

TEST_CASE("The window gives each frame one turn, with the neighbours that are close in number") {
  const auto [back, ahead] = GENERATE(std::pair{0, 0}, std::pair{1, 1}, std::pair{2, 0}, std::pair{3, 3});
  const std::vector<int> numbers = {0, 1, 2, 3, 5, 6, 20, 30, 31, 32};
  SlidingWindow<int> window(back, ahead);
  std::vector<int> turns;
  const auto use = [&](const SlidingWindow<int>::Turn& turn) {
    const int own = turns.emplace_back(*turn.current);
    std::vector<int> found, expected;
    for (const auto& other : turn.before) found.insert(found.begin(), *other);
    for (const auto& other : turn.after) found.push_back(*other);
    std::ranges::copy_if(numbers, std::back_inserter(expected),
                         [&](int n) { return n != own && n >= own - back && n <= own + ahead; });
    CHECK(found == expected);
  };
  for (const int number : numbers) {
    window.push(number, std::make_shared<int>(number), use);
    CHECK(std::ssize(turns) == std::ranges::count_if(numbers, [&](int n) { return n <= number - ahead; }));
  }
  CHECK_THROWS_WITH(window.push(32, nullptr, use), ContainsSubstring("rising"));
  window.flush(use);
  CHECK(turns == numbers);
}

TEST_CASE("A still scene fused from many views lies on the truth, in its colours") {
  const Rig rig = ring(8);
  const FrameSet frame = record(mesh_of(doll()), rig, 0.002f);
  StillVolume volume(0.005f);
  for (std::size_t c = 0; c < 8; ++c) volume.add(frame.views[c], rig.cameras[c]);
  const Mesh mesh = volume.extract();
  REQUIRE(mesh.vertices.size() > 5000);
  CHECK(mean_error_m(doll(), mesh.vertices) < 0.002f);
  float color_error = 0;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v)
    color_error += (to_vec(mesh.colors[v]) - paint_at(mesh.vertices[v])).norm();
  CHECK(color_error / float(mesh.vertices.size()) < 10);
}

}  // namespace vrecon::test
