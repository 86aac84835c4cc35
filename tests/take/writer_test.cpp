#include <vrecon/io/take_file.hpp>
#include <vrecon/metrics/comparison.hpp>
#include <vrecon/take/writer.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

TakeWriterOptions small_take() { return {.fps = 24, .take = {.faces = 2000, .texture_px = 256}}; }

Mesh ball_at(float x_m) { return mesh_of({ball({x_m, 0, 0}, 0.1f)}, 0.01f); }

/// Returns a square of two triangles in the plane z = 0, whose texture is red above and blue below.
std::pair<Mesh, Texture> flag() {
  const Mesh mesh{{{0, 0, 0}, {0.3f, 0, 0}, {0.3f, 0.3f, 0}, {0, 0.3f, 0}}, {{0, 1, 2}, {0, 2, 3}}};
  Texture texture{{32, 32, Rgb{0, 0, 200}}, {{0, 1}, {1, 1}, {1, 0}, {0, 0}}, mesh.faces};
  std::fill_n(texture.image.pixels.begin(), 32 * 16, Rgb{200, 0, 0});
  return {mesh, texture};
}

}  // namespace

TEST_CASE("A TakeWriter tracks unrelated meshes, keeps their colours, and shows nobody for an empty one") {
  const TemporaryFolder folder;
  TakeWriter writer(folder.path / "take.mp4", small_take());
  for (int frame = 0; frame < 5; ++frame) writer.add(frame == 3 ? Mesh() : ball_at(0.002f * float(frame)));
  CHECK(writer.finish().empty());
  CHECK_THROWS_WITH(writer.add(ball_at(0)), ContainsSubstring("finished"));

  TakeReader take(folder.path / "take.mp4");
  CHECK((take.info().fps == 24 && take.info().frame_count == 5));
  CHECK(take.keyframes() == std::vector<std::int64_t>{0, 3, 4});
  CHECK(take.read(3).mesh.faces.empty());
  const Mesh mesh = take.read(2).mesh;
  CHECK(count_open_edges(mesh) == 0);
  CHECK(compare(mesh, ball_at(0.004f), {.samples = 3000}).chamfer_mm < 0.5);
  float error = 0;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v)
    error += (to_vec(mesh.colors[v]) - paint_at(mesh.vertices[v])).cwiseAbs().mean();
  CHECK(error / float(mesh.vertices.size()) < 4);
}

TEST_CASE("A take keeps the texture of a coarse, open mesh the right way up") {
  const TemporaryFolder folder;
  TakeWriter writer(folder.path / "take.mp4", small_take());
  const auto [given, texture] = flag();
  for (int frame = 0; frame < 2; ++frame) writer.add(given, texture);
  writer.finish();
  const Mesh mesh = TakeReader(folder.path / "take.mp4").read(1).mesh;
  CHECK(std::abs(area_m2(mesh) - 0.09) < 0.001);
  int checked = 0;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    const float y_m = mesh.vertices[v].y();
    if (std::abs(y_m - 0.15f) < 0.02f) continue;
    ++checked;
    REQUIRE((to_vec(mesh.colors[v]) - (y_m > 0.15f ? Vec3(200, 0, 0) : Vec3(0, 0, 200))).norm() < 40);
  }
  CHECK(checked > 500);
}

TEST_CASE("A TakeWriter refuses faulty meshes and others' files, and loses nothing if it is not finished") {
  const TemporaryFolder folder;
  const Path file = folder.path / "take.mp4";
  write_file(file, "a film");
  CHECK_THROWS_WITH(TakeWriter(file), ContainsSubstring("not a take"));
  CHECK(read_file(file) == "a film");
  std::filesystem::remove(file);

  for (const int frames : {2, 1}) {
    TakeWriter writer(file, small_take());
    CHECK_THROWS_WITH(writer.finish(), ContainsSubstring("no frame has a mesh"));
    Mesh faulty = ball_at(0);
    for (Vec3& vertex : faulty.vertices) vertex *= 1000;
    CHECK_THROWS_WITH(writer.add(faulty), ContainsSubstring("in metres"));
    faulty.faces[5][1] = -1;
    CHECK_THROWS_WITH(writer.add(faulty), ContainsSubstring("face 5 has vertex -1"));
    for (int frame = 0; frame < frames; ++frame) writer.add(ball_at(0));
  }
  CHECK(TakeReader(file).info().frame_count == 2);
  CHECK(list_files(folder.path).size() == 1);
}

}  // namespace vrecon::test
