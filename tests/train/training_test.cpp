#include <vrecon/implicit/geonet.hpp>
#include <vrecon/train/trainer.hpp>

#include "support/scenes.hpp"
#include "train/example.hpp"

namespace vrecon::test {
namespace {

/// Returns a random capsule about 0.15 m long, which is quick to train on.
Shape small_shape(Random& random) {
  return {{random.normal3(0.02f), random.normal3(0.04f), random.uniform(0.04f, 0.07f)}};
}

/// Records a shape with three cameras, and labels points with its exact distances.
Sample make_sample(const Shape& shape, bool clip, Random& random, int pairs = 500) {
  const Mesh mesh = mesh_of(shape);
  Sample sample{.rig = ring(3), .frame = record(mesh, ring(3), 0.001f)};
  const auto label = [&](const Vec3& p) { return clamp(distance_m(shape, p), -kDistanceLimitM, kDistanceLimitM); };
  for (int i = 0; i < pairs; ++i) {
    const Vec3 first = random.pick(mesh.vertices) + random.normal3(0.004f);
    for (const Vec3& point : {first, Vec3(first + 0.005f * random.direction())}) {
      sample.points_m.push_back(point);
      sample.distances_m.push_back(label(point));
    }
  }
  constexpr int kSide = 20;
  sample.lattice = {.origin_m = Vec3::Constant(-0.25f), .spacing_m = 0.025f, .size = Vec3i::Constant(kSide)};
  for (int z = 0; z < kSide; ++z) {
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) {
        sample.lattice.values.push_back(DistanceLattice::quantize(label(sample.lattice.position_m({x, y, z}))));
      }
    }
  }
  if (clip) {
    sample.neighbours = {record(mesh, sample.rig, 0.001f, 1), record(mesh, sample.rig, 0.001f, 2)};
    sample.surface = mesh;
  }
  return sample;
}

/// Writes two stills and two clips for training, and one clip for validation.
void write_samples(const Path& folder) {
  Random random(1);
  for (const char* name : {"train/a", "train/b", "train/clip-c", "train/clip-d", "validation/clip-e"}) {
    const Path file = folder / (std::string(name) + ".safetensors");
    write_sample(file, make_sample(small_shape(random), file.filename().string().starts_with(kClipPrefix), random));
  }
}

}  // namespace

TEST_CASE("A clip comes back from its file as it was") {
  const TemporaryFolder folder;
  Random random(2);
  const Sample clip = make_sample(doll(), true, random);
  write_sample(folder.path / "s.safetensors", clip);
  const Sample back = read_sample(folder.path / "s.safetensors");
  CHECK((back.frame.views.at(2).depth.pixels == clip.frame.views[2].depth.pixels));
  CHECK(back.frame.views[1].color(120, 110) == clip.frame.views[1].color(120, 110));
  CHECK((back.neighbours.at(1).views.at(0).depth.pixels == clip.neighbours[1].views[0].depth.pixels));
  CHECK((back.points_m == clip.points_m && back.distances_m == clip.distances_m));
  CHECK((back.lattice.values == clip.lattice.values));
  CHECK((back.surface.faces == clip.surface.faces && back.surface.colors == clip.surface.colors));
}

TEST_CASE("Labels stay true when an example is turned, mirrored and scaled") {
  Random random(GENERATE(1U, 2U, 3U, 4U));
  const Sample sample = make_sample(small_shape(random), random.chance(0.5f), random);
  Example example;
  example.draw(sample, false, random);
  REQUIRE(example.pairs > 400);
  std::vector<float> answers_m(example.points_m.size());
  GeoNet().infer(example.observation).evaluate(example.points_m, answers_m);
  std::vector<float> errors_m;
  errors_m.reserve(answers_m.size());
  for (std::size_t i = 0; i < answers_m.size(); ++i)
    errors_m.push_back(std::abs(answers_m[i] - example.distances_m[i]));
  std::ranges::sort(errors_m);
  CHECK(errors_m[errors_m.size() / 3] < 0.002f);
}

TEST_CASE("Training learns, and a run that was stopped ends with the same weights") {
  const TemporaryFolder folder;
  write_samples(folder.path);
  const TrainOptions options{.steps = 60, .learning_rate = 0.02f, .checkpoint_steps = 20};
  std::vector<Checkpoint> checkpoints;
  train_geonet(folder.path, folder.path / "whole", options, [&](const Checkpoint& at) { checkpoints.push_back(at); });
  REQUIRE(checkpoints.size() == 3);
  CHECK(checkpoints[2].loss < 0.6 * checkpoints[0].loss);
  CHECK(checkpoints[2].validation.surface_error_mm < 2.5);

  const Path out = folder.path / "stopped";
  const auto stop = [](std::int64_t step, std::int64_t) {
    if (step == 25) throw Error("stop");
  };
  CHECK_THROWS_WITH(train_geonet(folder.path, out, options, {}, stop), "stop");
  CHECK_THROWS_WITH(train_geonet(folder.path, out, {.steps = 61}), ContainsSubstring("holds a run with 60 steps"));
  train_geonet(folder.path, out, options);
  CHECK((read_file(out / kGeoNetFile) == read_file(folder.path / "whole" / kGeoNetFile)));

  std::filesystem::remove(out / "checkpoint.safetensors");
  CHECK_THROWS_WITH(train_geonet(folder.path, out, options), ContainsSubstring("would overwrite"));
}

TEST_CASE("An example for occupancy has 5,000 points, the first half of them where the surface is curved") {
  Random random(3);
  const Shape rod = {{{0, -0.15f, 0}, {0, 0.15f, 0}, 0.03f}};
  Sample sample = make_sample(rod, true, random, 6000);
  // The rod's surface is replaced by a sheet through it, which is curved only at a peak at its upper end.
  sample.surface = {{{0, 0.15f, 0.01f}, {0, -0.15f, 0}, {0.2f, 0.15f, 0}, {0, 0.4f, 0}, {-0.2f, 0.15f, 0}},
                    {{0, 1, 2}, {0, 2, 3}, {0, 3, 4}, {0, 4, 1}}};
  Example example;
  example.draw(sample, true, random, {.occupancy = true});
  REQUIRE(example.points_m.size() == 5000);
  const auto span_m = [&](std::size_t first, std::size_t count) {
    Box box;
    for (const Vec3& point_m : std::span(example.points_m).subspan(first, count)) box.extend(point_m);
    return box.sizes().y();
  };
  CHECK(span_m(0, 2500) < 0.23f);
  CHECK(span_m(2500, 1250) > 0.35f);
}

TEST_CASE("The paper's configuration trains on clips, into weights that GeoNet reads") {
  const TemporaryFolder folder;
  write_samples(folder.path);
  const Path out = folder.path / "paper";
  const TrainOptions options{.steps = 4, .learning_rate = 0.05f, .checkpoint_steps = 2, .design = GeoNetDesign::kPaper};
  std::vector<double> losses;
  train_geonet(folder.path, out, options, [&](const Checkpoint& at) { losses.push_back(at.loss); });
  CHECK(losses.at(1) < losses.at(0));
  CHECK_NOTHROW(GeoNet(load_weights(kGeoNetFile, out)));
  CHECK_THROWS_WITH(train_geonet(folder.path, out, {.steps = 4, .learning_rate = 0.05f}),
                    ContainsSubstring("paper's network"));
  for (const Path& clip : list_samples(folder.path / "train", true)) std::filesystem::remove(clip);
  CHECK_THROWS_WITH(train_geonet(folder.path, out, options), ContainsSubstring("has no clips"));
}

TEST_CASE("Training ColorNet lowers its error") {
  const TemporaryFolder folder;
  write_samples(folder.path);
  const double untrained = train_colornet(folder.path, folder.path / "short", {.steps = 1}).network_error;
  CHECK(train_colornet(folder.path, folder.path / "long", {.steps = 200}).network_error < 0.5 * untrained);
  CHECK_THROWS_WITH(train_colornet(folder.path, folder.path / "long"), ContainsSubstring("would be overwritten"));
}

}  // namespace vrecon::test
