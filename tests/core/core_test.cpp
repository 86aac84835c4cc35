#include <catch2/matchers/catch_matchers_predicate.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/voxel_grid.hpp>
#include <vrecon/nn/tensor_file.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {

TEST_CASE("parallel_for visits each index once, and passes on an exception") {
  std::vector<int> visits(GENERATE(0, 1, 1001));
  parallel_for(std::ssize(visits), [&](std::int64_t i) { ++visits[i]; });
  CHECK(visits == std::vector<int>(visits.size(), 1));
  const auto failing = [](std::int64_t i) {
    if (i == 57) throw Error("index {}", i);
  };
  CHECK_THROWS_WITH(parallel_for(100, failing), "index 57");
}

TEST_CASE("A missing or a flipped face shows as open edges") {
  Mesh mesh = mesh_of({ball(Vec3::Zero(), 0.03f)});
  CHECK(count_open_edges(mesh) == 0);
  std::swap(mesh.faces.back()[0], mesh.faces.back()[1]);
  CHECK(count_open_edges(mesh) == 3);
  mesh.faces.pop_back();
  CHECK(count_open_edges(mesh) == 3);
}

TEST_CASE("A tensor file comes back as written, and one that is cut off anywhere is refused") {
  const TemporaryFolder folder;
  const Path path = folder.path / "t.safetensors";
  const std::vector<float> values = {1, -2.5f, 3, 4, 5, 6};
  TensorFile file;
  file.metadata["format"] = "one \"quoted\"";
  file.set<float>("a", values, {2, 3});
  file.write(path);
  const TensorFile back = TensorFile::read(path);
  CHECK(back.get<float>("a") == values);
  CHECK(back.shape("a") == std::vector<std::int64_t>{2, 3});
  CHECK(back.metadata == file.metadata);
  CHECK_THROWS_WITH(back.get<std::int32_t>("a"), ContainsSubstring("F32"));
  CHECK_THROWS_WITH(back.expect_format("two"), ContainsSubstring("two"));

  const std::string bytes = read_file(path);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    write_file(path, std::string_view(bytes).substr(0, size));
    CHECK_THROWS_AS(TensorFile::read(path), Error);
  }
}

TEST_CASE("A write that fails leaves nothing behind") {
  const TemporaryFolder folder;
  std::filesystem::create_directories(folder.path / "taken" / "inside");
  CHECK_THROWS_WITH(write_file(folder.path / "taken", "bytes"), ContainsSubstring("taken"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("A grid that would be too large is refused before it takes memory") {
  VoxelGrid grid;
  grid.reset(0.001f, 1);
  const std::vector<Box> room = {Box(Vec3::Zero(), Vec3::Constant(3))};
  CHECK_THROWS_WITH(grid.add(room), ContainsSubstring("larger voxels") && ContainsSubstring("MB"));
  const auto names_voxel_size = [](const Error& error) { return error.option() == "voxel_mm"; };
  CHECK_THROWS_MATCHES(grid.add(room), Error, Catch::Matchers::Predicate<Error>(names_voxel_size));
  CHECK(grid.size() == 1);
}

}  // namespace vrecon::test
