#include "support/recordings.hpp"

#include <librealsense2/rs.h>
#include <librealsense2/rsutil.h>

#include <numeric>
#include <vrecon/io/capture.hpp>
#include <vrecon/io/rig_file.hpp>

#include "core/statistics.hpp"
#include "io/recordings/live_capture.hpp"
#include "io/recordings/realsense_streams.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

using Seen = std::map<std::int64_t, std::vector<int>>;

/// For each frame and camera, the moment that its images show; -1 if it has none.
Seen moments_in(FrameSource& source) {
  Seen seen;
  while (const auto frame = source.next()) {
    for (const View& view : frame->views) {
      seen[frame->number].push_back(view.depth.empty() ? -1 : view.depth(1, 1) - 1000);
      if (!view.color.empty()) CHECK(round_int(float(view.color(1, 1)[0]) / 8) == view.depth(1, 1) - 1000);
    }
  }
  return seen;
}

std::pair<std::size_t, int> count_and_median(const Image<std::uint16_t>& depth) {
  std::vector<std::uint16_t> measured = depth.pixels;
  std::erase(measured, 0);
  return {measured.size(), quantile(measured, 0.5f)};
}

Path real_bag() { return shared_file("samples/recordings/realsense_d435/single_depth_color_640x480.bag"); }

}  // namespace

TEST_CASE("A real Kinect recording gives its known values") {
  const Path file = shared_file("samples/recordings/azure_kinect/recording.mkv");
  CHECK(open_recording(file)->list_images().color.at(0).time_us == 463945 + 336277);
  const auto source = open_capture({&file, 1});
  const Camera& camera = source->rig().cameras.at(0);
  CHECK((camera.serial == "001514394512" && source->rig().fps == 5));
  CHECK(Vec3(camera.depth.fx, camera.depth.cy, camera.color_lens().cx)
            .isApprox(Vec3(504.608f, 348.830f, 639.304f), 2e-6f));
  const View view = source->next().value_or(FrameSet{}).views.at(0);
  CHECK(count_and_median(view.depth) == std::pair<std::size_t, int>(281945, 1491));
  CHECK((view.depth(320, 288) == 1939 && view.color.width == 1280));
  CHECK((!source->next() && source->warnings().empty()));
}

TEST_CASE("A real RealSense bag gives its known values") {
  const Path file = real_bag();
  const auto source = open_capture({&file, 1});
  const Camera& camera = source->rig().cameras.at(0);
  CHECK(Vec3(camera.depth.fx, camera.depth.cx, camera.color_lens().fy)
            .isApprox(Vec3(390.431f, 331.388f, 613.419f), 2e-6f));
  CHECK(camera.color_from_depth.translation().isApprox(Vec3(0.014311f, 0.000602f, 0.000611f), 1e-4f));
  const View view = source->next().value_or(FrameSet{}).views.at(0);
  CHECK(count_and_median(view.depth) == std::pair<std::size_t, int>(286520, 1471));
  CHECK(view.depth(320, 240) == 1536);
  CHECK((source->next() && !source->next()));
  REQUIRE(source->warnings().size() == 1);
  CHECK_THAT(source->warnings()[0].text, ContainsSubstring("1 colour image(s) are not used"));
}

TEST_CASE("The live RealSense source, playing that bag, describes the same camera") {
  const PartialCamera expected = open_recording(real_bag())->info().camera;
  const std::unique_ptr<LiveCamera> live = open_realsense("", real_bag());
  const PartialCamera& found = live->info().camera;
  CHECK((found.serial == expected.serial && found.depth_unit_m == expected.depth_unit_m));
  CHECK(found.color.value_or(Lens{}).cx == expected.color.value_or(Lens{}).cx);
  CHECK(found.color_from_depth.value_or(Pose::Identity())
            .isApprox(expected.color_from_depth.value_or(Pose::Identity()), 1e-5f));
  const View view = live->next().value_or(View{});
  CHECK(std::abs(count_and_median(view.depth).second - 1471) < 10);
  CHECK(view.color.width == 640);
}

TEST_CASE("Each RealSense lens model projects as librealsense does, and rays undo it") {
  const auto model =
      GENERATE(RS2_DISTORTION_BROWN_CONRADY, RS2_DISTORTION_MODIFIED_BROWN_CONRADY,
               RS2_DISTORTION_INVERSE_BROWN_CONRADY, RS2_DISTORTION_FTHETA, RS2_DISTORTION_KANNALA_BRANDT4);
  const rs2_intrinsics in{
      640, 480, 322,   241,
      400, 401, model, {model == RS2_DISTORTION_FTHETA ? 0.9f : -0.06f, 0.07f, 0.004f, -0.003f, -0.02f}};
  const Lens lens{640, 480, 400, 401, 322, 241, realsense_distortion(rs2_distortion_to_string(model), in.coeffs)};
  Random random(1);
  for (int i = 0; i < 100; ++i) {
    const Vec3 point{random.uniform(-0.7f, 0.7f), random.uniform(-0.5f, 0.5f), 1};
    Vec2 expected;
    rs2_project_point_to_pixel(expected.data(), &in, point.data());
    CHECK((lens.project_px(point) - expected).norm() < 0.01f);
    CHECK((lens.ray(expected.x(), expected.y()) - point).norm() < 1e-4f);
  }
}

TEST_CASE("Kinect recordings are paired by time, through drops, late starts and long delays") {
  const TemporaryFolder folder;
  const Rig rig{{kinect("a", 1), kinect("b", 2)}};
  write_rig(folder.path / "rig.json", rig);
  write_mkv(folder.path / "z master.mkv", rig.cameras[0], {0, 1, 2, 4, 5, 7});
  write_mkv(folder.path / "sub: 1.mkv", rig.cameras[1], {2, 3, 4, 5}, 20000);
  const auto source = open_capture({&folder.path, 1});
  CHECK(source->rig().cameras[1].depth.distortion == rig.cameras[1].depth.distortion);
  CHECK((source->store()->index().numbers.size() == 7 && sample_frames(*source, 2).at(1).number == 5));
  CHECK(moments_in(*source) ==
        Seen{{0, {0, -1}}, {1, {1, -1}}, {2, {2, 2}}, {3, {-1, 3}}, {4, {4, 4}}, {5, {5, 5}}, {7, {7, -1}}});
  CHECK(source->warnings().empty());
  CHECK(moments_in(*open_capture({&folder.path, 1}, {.frames = {3, 5}})) == Seen{{3, {-1, 3}}, {4, {4, 4}}});
  CHECK(open_capture(std::array{folder.path / "z master.mkv"})->warnings().at(0) ==
        Warning{WarningCode::kMissingCamera, "b is in the rig, but has no recording", "b"});

  std::filesystem::resize_file(folder.path / "sub: 1.mkv", file_size(folder.path / "sub: 1.mkv") * 6 / 10);
  const auto cut = open_capture({&folder.path, 1}, {.frames = {3, 6}});
  CHECK(moments_in(*cut) == Seen{{3, {-1, 3}}, {4, {4, -1}}, {5, {5, -1}}});
  const Warning warning = cut->warnings().at(0);
  CHECK_THAT(warning.text, ContainsSubstring("sub: 1.mkv was cut off"));
  CHECK((warning.code == WarningCode::kDamagedRecording && warning.camera == "b"));

  write_mkv(folder.path / "sub: 1.mkv", rig.cameras[1], {20, 21});
  CHECK_THROWS_WITH(open_capture({&folder.path, 1}), ContainsSubstring("share a clock") && ContainsSubstring("b=-6"));
  const auto offset = open_capture({&folder.path, 1}, {.frames = {0, 1}, .clocks = {{{"b", -666.7}}}});
  const std::vector<View> views = offset->next().value_or(FrameSet{}).views;
  CHECK(views.at(1).depth(1, 1) == 1020);
  CHECK(std::abs(views[1].depth_time_us.value_or(0) - views[0].depth_time_us.value_or(0)) < 1000);
  write_mkv(folder.path / "sub: 1.mkv", kinect("other", 3), {0});
  CHECK_THROWS_WITH(open_capture({&folder.path, 1}), ContainsSubstring("of no camera in the rig"));
}

TEST_CASE("Bags whose cameras are not in step are paired within half a frame, also if one is cut off") {
  const TemporaryFolder folder;
  constexpr std::int64_t kStartUs = 1700000000000000;
  write_file(folder.path / "a.bag", bag_bytes("1", 6, kStartUs));
  const std::string whole = bag_bytes("2", 6, kStartUs + 33333 + 15000);
  write_file(folder.path / "b.bag", whole.substr(0, whole.size() - 1000));
  CHECK_THROWS_WITH(open_capture({&folder.path, 1}), ContainsSubstring("poses"));
  const auto source = open_capture({&folder.path, 1}, {.frames = {2, 7}, .without_poses = true});
  CHECK(source->rig().cameras[1].depth_unit_m == 0.00025f);
  CHECK(moments_in(*source) == Seen{{2, {2, 1}}, {3, {3, 2}}, {4, {4, 3}}, {5, {5, 4}}});
  REQUIRE(source->warnings().size() == 1);
  CHECK_THAT(source->warnings()[0].text, ContainsSubstring("was cut off"));
}

TEST_CASE("A Kinect that runs off its nominal rate keeps every frame") {
  const TemporaryFolder folder;
  const Rig rig{{kinect("a", 1), kinect("b", 2)}};
  write_rig(folder.path / "rig.json", rig);
  std::vector<int> moments(24);
  std::iota(moments.begin(), moments.end(), 0);
  for (const Camera& camera : rig.cameras) write_mkv(folder.path / (camera.name + ".mkv"), camera, moments, 0, 28.5);
  Seen expected;
  for (const int n : moments) expected[n] = {n, n};
  CHECK(moments_in(*open_capture({&folder.path, 1})) == expected);
}

TEST_CASE("A recording whose recorder was killed keeps its length, and is placed by its IMU samples") {
  const TemporaryFolder folder;
  const Rig rig{{kinect("a", 1), kinect("b", 2)}};
  write_rig(folder.path / "rig.json", rig);
  write_mkv(folder.path / "a.mkv", rig.cameras[0], {0, 1, 2, 3});
  write_file(folder.path / "b.mkv", unfinished_mkv_bytes(rig.cameras[1], {1, 2, 3}));
  CHECK(moments_in(*open_capture({&folder.path, 1})) == Seen{{0, {0, -1}}, {1, {1, 1}}, {2, {2, 2}}, {3, {3, 3}}});
}

TEST_CASE("The quirks of real bags cost no frame, wherever reading starts") {
  const BagQuirks quirks =
      GENERATE(BagQuirks{.infrared_streams = 2}, BagQuirks{.frames_on_hardware_clock = 2},
               BagQuirks{.transform_group = "1"}, BagQuirks{.first_photo = 4}, BagQuirks{.damaged_photo = 3});
  constexpr int kFrames = 20;
  const TemporaryFolder folder;
  const Path file = folder.path / "a.bag";
  write_file(file, bag_bytes("1", kFrames, 1'700'000'000'000'000, quirks));
  for (const int first : {0, 3, 11}) {
    const auto source = open_capture({&file, 1}, {.frames = {first}});
    CHECK(source->rig().cameras.at(0).color_from_depth.translation().norm() == 0.015f);
    for (int n = first; n < kFrames; ++n) {
      const FrameSet frame = source->next().value_or(FrameSet{});
      REQUIRE(frame.number == n);
      CHECK(frame.views.at(0).depth(1, 1) == 1000 + n);
      CHECK(frame.views[0].color.empty() == (n < quirks.first_photo || n == quirks.damaged_photo));
      CHECK(frame.warnings.size() == (n == quirks.damaged_photo ? 1 : 0));
    }
    CHECK(!source->next());
    CHECK(source->warnings().empty());
  }
}

TEST_CASE("Recordings that share a file name are told apart by their serial numbers") {
  const TemporaryFolder folder;
  const std::array files = {folder.path / "left/output.bag", folder.path / "right/output.bag"};
  write_file(files[0], bag_bytes("11", 1, 0));
  write_file(files[1], bag_bytes("22", 1, 0));
  CHECK(open_capture(files, {.without_poses = true})->rig().cameras.at(1).name == "22");
}

TEST_CASE("Live cameras that drop frames give only frames that all have") {
  struct Dropping : LiveCamera {
    std::int64_t step, count = 0;

    explicit Dropping(std::int64_t every) : step(every) {}
    std::optional<View> next() override {
      const std::int64_t n = step * count++;
      return View{.depth = {2, 2, std::uint16_t(1000 + n)}, .depth_time_us = n * 33367};
    }
  };
  std::vector<std::unique_ptr<LiveCamera>> cameras;
  for (const int every : {2, 3}) cameras.push_back(std::make_unique<Dropping>(every));
  LiveCapture source(std::move(cameras), ring(2), {.frames = {0, 13}});
  CHECK(moments_in(source) == Seen{{0, {0, 0}}, {6, {6, 6}}, {12, {12, 12}}});
}

TEST_CASE("Raw colour formats give their colours") {
  const Lens size{2, 2};
  const auto is_red = [](const Image<Rgb>& image) { return (to_vec(image(1, 1)) - Vec3(255, 0, 0)).norm() < 4; };
  CHECK(is_red(unpack_color("\x51\x5A\x51\xF0\x51\x5A\x51\xF0", size, PixelFormat::kYuy2)));
  CHECK(is_red(unpack_color("\x51\x51\x51\x51\x5A\xF0", size, PixelFormat::kNv12)));
  CHECK(is_red(unpack_color("\1\1\xFF.\1\1\xFF.\1\1\xFF.\1\1\xFF.", size, PixelFormat::kBgra)));
  CHECK_THROWS_AS(unpack_color("short", size, PixelFormat::kRgb), FrameError);
}

}  // namespace vrecon::test
