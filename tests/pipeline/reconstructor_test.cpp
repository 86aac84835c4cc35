#include <algorithm>
#include <vrecon/core/parallel.hpp>
#include <vrecon/metrics/comparison.hpp>
#include <vrecon/reconstructor.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

std::vector<FrameResult> reconstruct(const Rig& rig, const std::vector<FrameSet>& frames,
                                     const ReconstructorOptions& options = {}) {
  Reconstructor reconstructor(rig, options);
  std::vector<FrameResult> results;
  for (const FrameSet& frame : frames) std::ranges::move(reconstructor.push(frame), std::back_inserter(results));
  std::ranges::move(reconstructor.flush(), std::back_inserter(results));
  return results;
}

Mesh reconstruct_one(const Rig& rig, const FrameSet& frame) { return reconstruct(rig, {frame}).at(0).mesh; }

std::vector<FrameSet> still_frames(const Rig& rig, const std::vector<int>& numbers) {
  const Mesh truth = mesh_of(doll());
  std::vector<FrameSet> frames;
  frames.reserve(numbers.size());
  for (const int number : numbers) frames.push_back(record(truth, rig, 0.002f, number));
  return frames;
}

double chamfer_mm(const Mesh& a, const Mesh& b) { return compare(a, b, {.samples = 10000}).chamfer_mm; }

}  // namespace

TEST_CASE("One to eight cameras give a closed, coloured mesh of the shape") {
  const auto [cameras, limit_mm] =
      GENERATE(std::pair{1, 12.0}, std::pair{2, 1.5}, std::pair{3, 0.8}, std::pair{8, 0.8});
  const Rig rig = ring(cameras);
  const Mesh mesh = reconstruct_one(rig, still_frames(rig, {0})[0]);
  CHECK(count_open_edges(mesh) == 0);
  CHECK(count_parts(mesh) == 1);
  CHECK(volume_m3(mesh) > 0);
  CHECK(chamfer_mm(mesh, mesh_of(doll())) < limit_mm);
  REQUIRE(mesh.colors.size() == mesh.vertices.size());
  float error = 0, seen = 0;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    error += mesh.confidence.at(v) * (to_vec(mesh.colors[v]) - paint_at(mesh.vertices[v])).cwiseAbs().mean();
    seen += mesh.confidence[v];
  }
  // A photo is not trusted at its rim, which one camera alone has to colour from further inside.
  CHECK(error / seen < (cameras == 1 ? 3 : 2.5f));
}

TEST_CASE("The shape does not depend on the world's frame or the cameras' order") {
  const Rig rig = ring(3);
  FrameSet frame = still_frames(rig, {0})[0];
  const Mesh expected = reconstruct_one(rig, frame);
  const Pose moved_from_world(Eigen::Translation3f(40, -7, 12) * Random(1).turn(2));
  Rig moved = rig;
  for (Camera& camera : moved.cameras) camera.world_from_depth = moved_from_world * camera.world_from_depth;
  std::ranges::reverse(moved.cameras);
  std::ranges::reverse(frame.views);
  Mesh mesh = reconstruct_one(moved, frame);
  for (Vec3& vertex : mesh.vertices) vertex = moved_from_world.inverse() * vertex;
  CHECK(chamfer_mm(mesh, expected) < 0.3);
}

TEST_CASE("A thrown ball stays, and cameras a centimetre apart give one surface") {
  Rig rig = ring(3);
  Shape shape = doll();
  shape.push_back(ball({-0.25f, 0.3f, 0.1f}, 0.035f));
  const FrameSet frame = record(mesh_of(shape), rig, 0.002f);
  rig.cameras[1].world_from_depth.translation() += Vec3(0.006f, 0.005f, -0.007f);
  const Mesh mesh = reconstruct_one(rig, frame);
  CHECK(count_parts(mesh) == 2);
  CHECK(std::abs(area_m2(mesh) / area_m2(mesh_of(shape)) - 1) < 0.1);
}

TEST_CASE("A body that is partly out of view is closed, and a frame without photos has no colours") {
  const Rig rig = ring(3);
  FrameSet frame = record(mesh_of({{{0, -0.9f, 0}, {0, 0.2f, 0}, 0.1f}}), rig, 0.001f);
  for (View& view : frame.views) view.color = {};
  const Mesh mesh = reconstruct_one(rig, frame);
  CHECK(count_open_edges(mesh) == 0);
  CHECK(bounds(mesh).min().y() < -0.45f);
  CHECK(mesh.colors.empty());
}

TEST_CASE("The window costs one frame of delay, and none without look-ahead") {
  const Rig rig = ring(2);
  const bool look_ahead = GENERATE(true, false);
  Reconstructor reconstructor(rig, {.look_ahead = look_ahead, .voxel_m = 0.01f});
  for (const FrameSet& frame : still_frames(rig, {0, 1, 2})) {
    const std::vector<FrameResult> ready = reconstructor.push(frame);
    REQUIRE(ready.size() == (look_ahead && frame.number == 0 ? 0 : 1));
    if (!ready.empty()) CHECK(ready[0].number == frame.number - int(look_ahead));
    if (frame.number > 0) CHECK(ready[0].tracked_share.value_or(0) > 0.9f);
  }
  CHECK(reconstructor.flush().size() == (look_ahead ? 1 : 0));
}

TEST_CASE("Gaps, an empty frame and a camera's dropped frame do not stop a capture") {
  const Rig rig = ring(3);
  std::vector<FrameSet> frames = still_frames(rig, {3, 4, 5, 6, 9});
  frames[1] = record({}, rig, 0, 4);
  frames[3].views[1] = {};
  const std::vector<FrameResult> results = reconstruct(rig, frames);
  REQUIRE(results.size() == 5);
  for (const int i : {0, 2, 3, 4}) {
    CHECK(results[i].number == frames[i].number);
    CHECK(mean_error_m(doll(), results[i].mesh.vertices) < 0.004f);
  }
  CHECK(results[1].mesh.faces.empty());
  CHECK(results[1].warnings.at(0) == Warning{WarningCode::kEmptyMask, "cam0: the mask is empty", "cam0"});
  CHECK(results[3].warnings.at(0) == Warning{WarningCode::kMissingView, "cam1: no depth image for this frame", "cam1"});
  CHECK(!results[4].tracked_share);
}

TEST_CASE("A still subject flickers less with the window") {
  const Rig rig = ring(3);
  const std::vector<FrameSet> frames = still_frames(rig, {0, 1, 2, 3});
  const auto flicker_mm = [&](int window) {
    const std::vector<FrameResult> results = reconstruct(rig, frames, {.window = window});
    return chamfer_mm(results[1].mesh, results[2].mesh);
  };
  CHECK(flicker_mm(3) < 0.75 * flicker_mm(1));
}

TEST_CASE("The same input gives the same bytes with any number of threads") {
  const Rig rig = ring(3);
  const std::vector<FrameSet> frames = still_frames(rig, {0, 1});
  const int usual = thread_count();
  set_thread_count(1);
  const Mesh alone = reconstruct(rig, frames).at(1).mesh;
  set_thread_count(3);
  const Mesh shared = reconstruct(rig, frames).at(1).mesh;
  set_thread_count(usual);
  CHECK((alone.vertices == shared.vertices && alone.faces == shared.faces));
  CHECK((alone.colors == shared.colors && alone.confidence == shared.confidence));
}

TEST_CASE("A field of one's own takes GeoNet's place, and is asked only where the cameras leave room") {
  const Rig rig = ring(3);
  const FrameSet frame = still_frames(rig, {0})[0];
  const Pose world_from_upright = Intake(rig).prepare(frame).world_from_upright;
  float farthest_m = 0;
  const auto doll_field = [&](const Observation& observation) {
    return make_field(
        [&](std::span<const Vec3> points_m, std::span<float> distances_m) {
          for (std::size_t i = 0; i < points_m.size(); ++i) {
            distances_m[i] = distance_m(doll(), world_from_upright * points_m[i]);
            farthest_m = std::max(farthest_m, distances_m[i]);
          }
        },
        observation);
  };
  const Mesh mesh = reconstruct(rig, {frame}, {.field = doll_field}).at(0).mesh;
  CHECK(count_open_edges(mesh) == 0);
  CHECK(mean_error_m(doll(), mesh.vertices) < 0.0002f);
  CHECK(mesh.colors.size() == mesh.vertices.size());
  CHECK(farthest_m < 0.15f);
}

TEST_CASE("Each setting of a frame's stages changes the result, and either end of its range is safe") {
  const Rig rig = ring(3);
  Shape shape = doll();
  shape.push_back({shape[2].to_m, shape[2].to_m + Vec3(0, 0.1f, 0), 0.006f});
  shape.push_back(ball({0, -0.05f, 0.09f}, 0.03f));  // No bending of the frame before explains this bump.
  const std::vector<FrameSet> frames = {record(mesh_of(doll()), rig, 0.004f, 0),
                                        record(mesh_of(shape, 0.003f), rig, 0.004f, 1)};
  const ReconstructorOptions usual{
      .look_ahead = false, .voxel_m = 0.012f, .refine_poses = false, .depth_pixel_m = 0.008f};
  const auto mesh_with = [&](const ReconstructorOptions& options) {
    Reconstructor reconstructor(rig, options);
    FrameSet context = frames[0];
    context.context = true;
    reconstructor.push(context);
    return reconstructor.push(frames[1]).at(0).mesh;
  };
  const Mesh expected = mesh_with(usual);
  ReconstructorOptions options;
  for (const Setting& setting : options.settings()) {
    // Other tests cover the stages that do nothing here.
    const std::string stage = setting.name.substr(0, setting.name.find('.'));
    if (stage == "subjects" || stage == "heads" || stage == "baking" || stage == "thin_parts") continue;
    bool has_effect = false;
    for (const double value : {setting.least, setting.most}) {
      options = usual;
      setting.set(value);
      const Mesh mesh = mesh_with(options);
      CAPTURE(setting.name, value);
      CHECK(count_open_edges(mesh) == 0);
      has_effect = has_effect || mesh.vertices != expected.vertices || mesh.colors != expected.colors ||
                   mesh.confidence != expected.confidence;
    }
    CAPTURE(setting.name);
    CHECK(has_effect);
  }
}

TEST_CASE("Options and images that cannot work are refused by name") {
  const Rig rig = ring(1);
  CHECK_THROWS_WITH(Reconstructor(rig, {.window = 2}), ContainsSubstring("odd"));
  CHECK_THROWS_WITH(Reconstructor(rig, {.voxel_m = 5}), ContainsSubstring("5000 mm"));
  CHECK_THROWS_WITH(Reconstructor(rig, {.cleanup = {.smoothing_passes = -1}}),
                    ContainsSubstring("cleanup.smoothing_passes"));
  CHECK_THROWS_WITH(Reconstructor(ring(9)), ContainsSubstring("1 to 8"));
  FrameSet frame = record({}, rig);
  frame.views[0].depth = {10, 20};
  CHECK_THROWS_WITH(Reconstructor(rig).push(frame), ContainsSubstring("cam0: the depth image is 10 x 20"));
}

}  // namespace vrecon::test
