#include <vrecon/io/images.hpp>
#include <vrecon/io/still_sequence.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

/// This pose, by rows, is a quarter turn about z and a move to (1, 2, 3).
constexpr const char* kTurnedPose = "0 -1 0 1\n1 0 0 2\n0 0 1 3\n0 0 0 1\n";
constexpr const char* kIdentityPose = "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n";

constexpr Rgb kOrange = {250, 120, 10};

void write_depth(const Path& file, std::uint16_t steps) { write_image(file, Image<std::uint16_t>(640, 480, steps)); }
void write_photo(const Path& file) { write_image(file, Image<Rgb>(640, 480, kOrange)); }

bool is_turned_pose(const Pose& pose) { return (pose * Vec3::UnitX()).isApprox(Vec3(1, 3, 3), 1e-5f); }

bool has_intrinsics(const Camera& camera, const Eigen::Vector4f& fx_fy_cx_cy) {
  const Lens& lens = camera.depth;
  return lens.width == 640 && lens.height == 480 && Eigen::Vector4f(lens.fx, lens.fy, lens.cx, lens.cy) == fx_fy_cx_cy;
}

bool reads_depth(const StillSequence& sequence, std::size_t shot, float depth_m) {
  const View view = sequence.read(sequence.shots.at(shot));
  return std::abs(float(view.depth(5, 5)) * sequence.camera.depth_unit_m - depth_m) < 1e-5f;
}

}  // namespace

TEST_CASE("A TUM scene gets interpolated poses, the nearest photos and its camera's lens") {
  const TemporaryFolder folder;
  const Path& path = folder.path;
  for (const char* name : {"a.png", "b.png", "c.png"}) write_depth(path / "depth" / name, 10000);
  for (const char* name : {"near.png", "far.png"}) write_photo(path / "rgb" / name);
  const std::string depths = "10.02 depth/a.png\n15 depth/b.png\n20.01 depth/c.png\n";
  write_file(path / "depth.txt", "# file: 'rgbd_dataset_freiburg2_desk.bag'\n" + depths);
  write_file(path / "rgb.txt", "10.005 rgb/far.png\n10.025 rgb/near.png\n");
  write_file(path / "groundtruth.txt",
             "# timestamp tx ty tz qx qy qz qw\n10 0 0 0 0 0 0 1\n10.08 0.4 0 0 0 0 0.7071068 0.7071068\n"
             "20 1 2 3 0 0 0.7071068 0.7071068\n");

  const StillSequence sequence = open_still_sequence(path);
  REQUIRE(sequence.shots.size() == 2);
  const StillSequence::Shot &first = sequence.shots[0], &last = sequence.shots[1];
  const Pose a_quarter_of_the_way = Eigen::Translation3f(0.1f, 0, 0) * Eigen::AngleAxisf(kPi / 8, Vec3::UnitZ());
  CHECK(first.world_from_depth.isApprox(a_quarter_of_the_way, 1e-4f));
  CHECK(first.color == path / "rgb/near.png");
  CHECK((last.number == 2 && !last.color && is_turned_pose(last.world_from_depth)));
  CHECK_THAT(sequence.warnings.at(0).text, ContainsSubstring("1 depth image(s) have no pose"));
  CHECK(has_intrinsics(sequence.camera, {520.9f, 521.0f, 325.1f, 249.7f}));
  CHECK(reads_depth(sequence, 0, 2));

  write_file(path / "depth.txt", depths);
  CHECK_THROWS_WITH(open_still_sequence(path), ContainsSubstring("which lens"));
}

TEST_CASE("A 7-Scenes scene keeps its frame numbers, and its largest depth counts as unmeasured") {
  const TemporaryFolder folder;
  const Path& path = folder.path;
  write_depth(path / "frame-000003.depth.png", 1500);
  write_photo(path / "frame-000003.color.png");
  write_file(path / "frame-000003.pose.txt", kTurnedPose);
  write_depth(path / "frame-000010.depth.png", 65535);
  write_file(path / "frame-000010.pose.txt", kIdentityPose);

  const StillSequence sequence = open_still_sequence(path);
  REQUIRE(sequence.shots.size() == 2);
  CHECK((sequence.shots[0].number == 3 && sequence.shots[1].number == 10));
  CHECK(is_turned_pose(sequence.shots[0].world_from_depth));
  CHECK(sequence.read(sequence.shots[0]).color(5, 5) == kOrange);
  CHECK((reads_depth(sequence, 0, 1.5f) && reads_depth(sequence, 1, 0)));
  CHECK(has_intrinsics(sequence.camera, {585, 585, 320, 240}));
  CHECK(open_still_sequence(path, {.frames = FrameRange::parse("4:")}).shots.size() == 1);

  write_file(path / "camera-intrinsics.txt", "570 0 318\n0 571 242\n0 0 1\n");
  CHECK(has_intrinsics(open_still_sequence(path).camera, {570, 571, 318, 242}));
  write_file(path / "frame-000010.pose.txt", "1 0 0 0\n0 1 0 0\n0 0 1 0\n1 2 3 1\n");
  CHECK_THROWS_WITH(open_still_sequence(path), ContainsSubstring("frame-000010.pose.txt"));
}

TEST_CASE("An Open3D scene pairs images and poses in order, and uses its depth_scale") {
  const TemporaryFolder folder;
  const Path& path = folder.path;
  write_depth(path / "depth/9.png", 4000);
  write_depth(path / "depth/10.png", 6000);
  for (const char* name : {"9.png", "10.png"}) write_photo(path / "color" / name);
  write_file(path / "odometry.log", fmt::format("0 0 1\n{}1 1 2\n{}", kIdentityPose, kTurnedPose));
  write_file(path / "intrinsic.json",
             R"({"width": 640, "height": 480, "intrinsic_matrix": [525, 0, 0, 0, 526, 0, 319.5, 239.5, 1]})");
  write_file(path / "config.json", R"({"depth_scale": 4000})");

  const StillSequence sequence = open_still_sequence(path);
  REQUIRE(sequence.shots.size() == 2);
  CHECK(is_turned_pose(sequence.shots[1].world_from_depth));
  CHECK(sequence.shots[1].color == path / "color/10.png");
  CHECK((reads_depth(sequence, 0, 1) && reads_depth(sequence, 1, 1.5f)));
  CHECK(has_intrinsics(sequence.camera, {525, 526, 319.5f, 239.5f}));

  write_depth(path / "depth/11.png", 4000);
  CHECK_THROWS_WITH(open_still_sequence(path), ContainsSubstring("3 depth images, 2 photos and 2 poses"));
}

TEST_CASE("Real still scenes give their known values") {
  const auto check = [](const char* name, std::size_t shots, float fx, std::ptrdiff_t measured, const Vec3& first_m) {
    const StillSequence sequence = open_still_sequence(shared_file(std::string("samples/sequences/") + name));
    REQUIRE(sequence.shots.size() == shots);
    const View view = sequence.read(sequence.shots[0]);
    CHECK((sequence.camera.depth.fx == fx && !view.color.empty()));
    CHECK(640 * 480 - std::ranges::count(view.depth.pixels, 0) == measured);
    CHECK((sequence.shots[0].world_from_depth.translation() - first_m).norm() < 0.001f);
  };
  check("7scenes_redkitchen", 6, 585, 268984, {-0.7690f, -0.5175f, 1.1214f});
  check("open3d_livingroom", 5, 525, 267129, {-0.3106f, 0.5730f, 2.1265f});
  check("tum_fr1_rpy", 4, 517.3f, 217962, {1.2989f, 0.6880f, 1.5734f});
}

}  // namespace vrecon::test
