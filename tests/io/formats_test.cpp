#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/rig_file.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {

TEST_CASE("A rig comes back from its file as it was") {
  const TemporaryFolder folder;
  Rig rig = ring(2);
  rig.fps = 15;
  rig.up = Vec3::UnitZ();
  rig.cameras[1].name = "côté \"gauche\"";
  rig.cameras[1].color = {
      1280, 960, 610, 610.3f, 637.2f, 484.9f, {0.1f, 0.02f, 1e-4f, -1e-4f, 0.003f, 0.04f, 0.005f, 6e-4f}};
  rig.cameras[1].color_from_depth.translation().x() = -0.032f;
  write_rig(folder.path / "rig.json", rig);
  const Rig back = read_rig(folder.path / "rig.json");
  CHECK((back.fps == 15 && back.up == rig.up && !back.cameras.at(0).color));
  const Camera &found = back.cameras.at(1), &expected = rig.cameras[1];
  CHECK(found.name == expected.name);
  CHECK(found.depth_unit_m == expected.depth_unit_m);
  CHECK(found.color_lens().distortion == expected.color_lens().distortion);
  CHECK(found.color_viewpoint().project({0.1f, 0.2f, 0}).isApprox(expected.color_viewpoint().project({0.1f, 0.2f, 0})));
}

TEST_CASE("A rig file with any one byte damaged is read or refused, never a crash") {
  const TemporaryFolder folder;
  const Path path = folder.path / "rig.json";
  write_rig(path, ring(1));
  const std::string text = read_file(path);
  Random random(1);
  int refused = 0;
  for (int i = 0; i < 500; ++i) {
    std::string damaged = text;
    damaged[random.below(text.size())] = random.pick(std::string_view("09e-.,:[]{}\" n\xff"));
    write_file(path, damaged);
    try {
      const Rig rig = read_rig(path);
      CHECK(rig.cameras.at(0).world_from_depth.linear().isUnitary(1e-4f));
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 100);
  write_file(path, std::string(100000, '['));
  CHECK_THROWS_WITH(read_rig(path), ContainsSubstring("nests"));
}

TEST_CASE("An image that is cut off anywhere spoils its frame") {
  const TemporaryFolder folder;
  const Path path = folder.path / GENERATE("photo.png", "photo.jpg");
  write_image(path, record(mesh_of(doll()), ring(1)).views[0].color);
  CHECK(read_color(path)(0, 0)[1] < 10);
  const std::string bytes = read_file(path);
  for (const std::size_t size : {std::size_t{0}, std::size_t{30}, bytes.size() / 2, bytes.size() - 100}) {
    write_file(path, std::string_view(bytes).substr(0, size));
    CHECK_THROWS_AS(read_color(path), FrameError);
  }
}

TEST_CASE("Depth comes back from its PNG as it was, and not at all if a byte is damaged") {
  const TemporaryFolder folder;
  const Path path = folder.path / "depth.png";
  Image<std::uint16_t> depth(101, 97);
  Random random(1);
  for (std::uint16_t& steps : depth.pixels) steps = std::uint16_t(random.below(65536));
  write_image(path, depth);
  CHECK((read_depth(path).pixels == depth.pixels));
  std::string bytes = read_file(path);
  bytes[bytes.size() / 2] ^= 1;
  CHECK_THROWS_AS(decode_depth(bytes, path), FrameError);
}

TEST_CASE("Large JPEGs can be read at a quarter of their size, with a lens to match") {
  const TemporaryFolder folder;
  Rig rig = ring(1);
  const Lens lens{.width = 1280, .height = 960, .fx = 2600, .fy = 2600, .cx = 639.5f, .cy = 479.5f};
  rig.cameras[0].color = lens;
  View view{.depth = {rig.cameras[0].depth.width, rig.cameras[0].depth.height, 1000},
            .color = {lens.width, lens.height}};
  for (int y = 0; y < lens.height; ++y) std::fill_n(&view.color(0, y), lens.width / 2, Rgb{200, 100, 0});
  write_frame(folder.path, rig, {.views = {view}});

  CaptureFolder capture(folder.path, rig);
  capture.reduce_photos(0, 600);
  const Lens reduced = capture.rig().cameras[0].color_lens();
  CHECK((reduced.width == 320 && reduced.fx == 650 && reduced.cx == 159.5f));
  const Image<Rgb> photo = capture.read(0).views[0].color;
  REQUIRE((photo.width == 320 && photo.height == 240));
  CHECK((to_vec(photo(157, 9)) - Vec3(200, 100, 0)).norm() < 5);
  CHECK(to_vec(photo(162, 9)).norm() < 5);
}

TEST_CASE("A capture's frames are paired by number, not by their place in the list") {
  const TemporaryFolder folder;
  const Rig rig = ring(2);
  write_rig(folder.path / "rig.json", rig);
  std::vector<FrameSet> frames;
  for (const int number : {2, 3, 10}) frames.push_back(record(mesh_of(doll(), 0.02f), rig, 0.002f, number));
  frames[0].views[1] = {};
  for (const FrameSet& frame : frames) write_frame(folder.path, rig, frame);
  std::filesystem::rename(folder.path / "cam1/depth/000010.png", folder.path / "cam1/depth/10.PNG");

  CaptureFolder capture(folder.path);
  for (const FrameSet& expected : frames) {
    const FrameSet found = capture.next().value_or(FrameSet{});
    REQUIRE(found.number == expected.number);
    for (int c = 0; c < 2; ++c) CHECK((found.views[c].depth.pixels == expected.views[c].depth.pixels));
  }
  CHECK(!capture.next());
  CHECK(CaptureFolder(folder.path, {.frames = FrameRange::parse("3:10")}).numbers() == std::vector<std::int64_t>{3});
  for (const char* range : {"5", "5:5", "a:b", "-1:4"})
    CHECK_THROWS_WITH(FrameRange::parse(range), ContainsSubstring("A:B"));
}

}  // namespace vrecon::test
