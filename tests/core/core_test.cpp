#include <catch2/matchers/catch_matchers_predicate.hpp>
#include <set>
#include <vrecon/core/parallel.hpp>
#include <vrecon/core/settings.hpp>
#include <vrecon/core/warning.hpp>
#include <vrecon/geometry/voxel_grid.hpp>
#include <vrecon/nn/tensor_file.hpp>

#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

struct SolverOptions {
  float rigidity = 0.3f;
  int steps = 3;
  bool robust = true;

  Settings settings() { return {{"rigidity", &rigidity, 0.1, 0.7}, {"steps", &steps, 1, 10}, {"robust", &robust}}; }
};

}  // namespace

TEST_CASE("A setting is changed by its name, up to both ends of its range") {
  SolverOptions coarse, fine;
  const Settings settings = join_settings({{"coarse", coarse.settings()}, {"fine", fine.settings()}});
  CHECK(settings.at(0).value() == 0.3);  // And not the 0.30000001 that the float holds.
  change_setting(settings, "coarse.rigidity", 0.1);
  change_setting(settings, "fine.rigidity", 0.7);
  change_setting(settings, "fine.steps", 10);
  change_setting(settings, "fine.robust", 0);
  CHECK((coarse.rigidity == 0.1f && coarse.steps == 3 && coarse.robust));
  CHECK((fine.rigidity == 0.7f && fine.steps == 10 && !fine.robust));
  CHECK_NOTHROW(check_settings(coarse));
  CHECK_NOTHROW(check_settings(fine));
}

TEST_CASE("A setting that is unknown, out of range or not whole is refused, and keeps its value") {
  SolverOptions options;
  const Settings settings = options.settings();
  CHECK_THROWS_WITH(change_setting(settings, "stiffness", 1),
                    "there is no setting stiffness; expected one of rigidity, steps, robust");
  CHECK_THROWS_WITH(change_setting(settings, "rigidity", 0.8),
                    "the setting rigidity is 0.8; expected a number from 0.1 to 0.7");
  CHECK_THROWS_WITH(change_setting(settings, "steps", 2.5),
                    "the setting steps is 2.5; expected a whole number from 1 to 10");
  CHECK_THROWS_AS(change_setting(settings, "rigidity", NAN), Error);
  CHECK_THROWS_AS(change_setting(settings, "steps", 1e300), Error);
  CHECK_THROWS_AS(change_setting(settings, "robust", 2), Error);
  CHECK((options.rigidity == 0.3f && options.steps == 3 && options.robust));
  CHECK_THROWS_WITH(check_settings(SolverOptions{.steps = 0}), ContainsSubstring("steps is 0"));
  CHECK_THROWS_WITH(check_settings(SolverOptions{.rigidity = NAN}), ContainsSubstring("rigidity is nan"));
}

TEST_CASE("Each warning code has a name of its own, and a warning prints as its text") {
  std::set<std::string_view> names;
  for (std::size_t i = 0; i < kWarningCodeNames.size(); ++i) {
    CHECK(kWarningCodeNames[i].second == WarningCode(i));
    names.insert(kWarningCodeNames[i].first);
  }
  CHECK(names.size() == kWarningCodeNames.size());
  CHECK(fmt::format("{}", camera_warning(WarningCode::kCameraMoved, "left", "it moved")) == "left: it moved");
}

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
  const std::vector<Box> room = {Box(Vec3::Zero(), Vec3::Constant(GENERATE(3.0f, 1000.0f)))};
  CHECK_THROWS_WITH(grid.add(room), ContainsSubstring("larger voxels") && ContainsSubstring("MB"));
  const auto names_voxel_size = [](const Error& error) { return error.option() == "voxel_mm"; };
  CHECK_THROWS_MATCHES(grid.add(room), Error, Catch::Matchers::Predicate<Error>(names_voxel_size));
  CHECK(grid.size() == 1);
}

}  // namespace vrecon::test
