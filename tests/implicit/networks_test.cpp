#include <vrecon/implicit/geonet.hpp>

#include "support/instruction_sets.hpp"
#include "support/scenes.hpp"
#include "support/torch.hpp"
#include "train/modules.hpp"

namespace vrecon::test {
namespace {

/// Returns a random tensor that records gradients.
at::Tensor noise(at::IntArrayRef shape, Random& random) {
  const at::Tensor tensor = at::zeros(shape);
  for (float& value : std::span(tensor.data_ptr<float>(), tensor.numel())) value = random.normal(0.5f);
  return tensor.requires_grad_();
}

bool close(const at::Tensor& a, const at::Tensor& b) { return a.allclose(b, 1e-3, 1e-3); }

/// Checks values and gradients against the same sum written in libtorch's own operations.
void check_against(const at::Tensor& ours, const at::Tensor& plain, const std::vector<at::Tensor>& inputs,
                   Random& random) {
  CHECK(close(ours, plain));
  const at::Tensor seed = noise(ours.sizes(), random).detach();
  const auto found = torch::autograd::grad({ours}, inputs, {seed}),
             expected = torch::autograd::grad({plain}, inputs, {seed});
  for (std::size_t i = 0; i < inputs.size(); ++i) CHECK(close(found[i], expected[i]));
}

CellSet random_cells(Random& random) {
  std::vector<Vec3i> cells(400);
  for (Vec3i& cell : cells) cell = floor_int(random.normal3(2));
  return CellSet(cells);
}

}  // namespace

TEST_CASE("Sparse convolution has libtorch's values and gradients") {
  Random random(1);
  const CellSet cells = random_cells(random);
  const at::Tensor neighbours = to_tensor(cells.neighbours()).view({-1, kNeighbours});
  const std::int64_t width = GENERATE(16, 48, 64);
  for_each_instruction_set([&] {
    const Layer layer{noise({kNeighbours * width, width}, random), noise({width}, random)};
    const at::Tensor input = noise({cells.size(), width}, random);
    const at::Tensor gathered = at::cat({at::zeros({1, width}), input}).index_select(0, neighbours.flatten() + 1);
    const at::Tensor plain = (gathered.view({cells.size(), -1}).mm(layer.weights) + layer.bias + input).relu();
    check_against(layer(input, true, input, neighbours), plain, {input, layer.weights, layer.bias}, random);
  });
}

TEST_CASE("Pooling and interpolation have libtorch's values and gradients") {
  Random random(2);
  const CellSet cells = random_cells(random);
  Buffer<Vec3> points_m(Device::kCpu, 50);
  at::Tensor blend = at::zeros({50, cells.size()});
  for (int p = 0; p < 50; ++p) {
    points_m[p] = random.normal3(0.04f);
    for (int c = 0; c < cells.size(); ++c) {
      blend[p][c] = (1 - (points_m[p] / kCellM - cells.cells()[c].cast<float>()).array().abs()).max(0).prod();
    }
  }
  for_each_instruction_set([&] {
    const at::Tensor rows = noise({60, 64}, random), views = rows.view({20, 3, 64});
    const at::Tensor gates = (views.slice(2, 32) / 8 + 1).pow(8);
    check_against(pool_views(Device::kCpu, rows, 3), (gates * views.slice(2, 0, 32)).sum(1) / (gates.sum(1) + 1),
                  {rows}, random);
    const at::Tensor features = noise({cells.size(), 32}, random);
    check_against(interpolate(features, cells, points_m), blend.mm(features), {features}, random);
  });
}

TEST_CASE("GeoNet gives what the module that trains it does") {
  const Rig rig = ring(GENERATE(1, 3, 8));
  const Mesh mesh = mesh_of(doll(), 0.02f);
  const Observation observation(prepare(record(mesh, rig, 0.002f), rig));
  const GeoNetModule module;
  module.load(load_weights(kGeoNetFile));
  const at::Tensor expected =
      module.distances_m(observation, module.describe_cells(observation), {Device::kCpu, mesh.vertices})
          .clamp(-kDistanceLimitM, kDistanceLimitM);
  REQUIRE(expected.std().item<float>() > 1e-4f);
  for_each_instruction_set([&] {
    std::vector<float> found(mesh.vertices.size());
    GeoNet().infer(observation).evaluate(mesh.vertices, found);
    CHECK((to_tensor(found, Device::kCpu) - expected).abs().quantile(0.99).item<float>() < 5e-5f);
  });
}

TEST_CASE("ColorNet gives what the module that trains it does") {
  constexpr std::int64_t kVertices = 100;
  const int photos = GENERATE(1, 3, 8);
  Random random(4);
  const Blend blended(Device::kCpu, kVertices, {128, 128, 128, 1});
  ColorSamples samples(photos, {Device::kCpu, kVertices, {}});
  for (Buffer<ColorSample>& photo : samples) {
    for (ColorSample& sample : photo) {
      if (random.chance(0.3f)) continue;
      sample = {.sharp = random.normal3(30).array() + 128,
                .soft = random.normal3(30).array() + 128,
                .facing = random.uniform(),
                .hidden_m = random.uniform(0, 0.02f),
                .edge_m = random.uniform(0, 0.05f),
                .psdf_m = random.normal(0.01f),
                .weight = random.uniform(),
                .evidence = 1,
                .in_photo = true};
    }
  }
  const at::Tensor features = at::zeros({kVertices * photos, kColorFeatures});
  const Buffer<int> vertices = count_up(Device::kCpu, kVertices);
  launch(Device::kCpu, kVertices,
         EncodeColorSamples{.samples = ColorSamplesView(samples),
                            .blended = blended.data(),
                            .vertices = vertices.data(),
                            .features = features.data_ptr<float>()});
  const ColorNetModule module;
  module.load(load_weights(kColorNetFile));
  const at::Tensor expected = (128 + kColorUnit * module.corrections(features, photos)).clamp(0, 255);
  for_each_instruction_set([&] {
    Buffer<Rgb> found = ColorNet().infer({.samples = samples, .blend = blended});
    CHECK((at::from_blob(found.data(), {kVertices, 3}, at::kByte) - expected).abs().max().item<float>() < 0.7f);
  });
}

TEST_CASE("A vertex that is seen well keeps its blend, unless its pixel and its patch differ") {
  const ColorSample plain{
      .sharp = {100, 100, 100}, .soft = {104, 104, 104}, .facing = 1, .edge_m = 0.05f, .weight = 1, .in_photo = true};
  ColorSample glancing = plain, patterned = plain;
  glancing.weight = 0.1f;
  patterned.soft.setConstant(140);
  const ColorSamples samples = {Buffer<ColorSample>(Device::kCpu, std::array{plain, glancing, patterned})};
  const Blend blend(Device::kCpu, 3, {100, 100, 100, 1});
  Buffer<Rgb> colors(Device::kCpu, 3);
  Buffer<int> is_open(Device::kCpu, 3);
  launch(Device::kCpu, 3, SettleColors{ColorSamplesView(samples), blend.data(), colors.data(), is_open.data()});
  CHECK(is_open.download() == std::vector{0, 1, 1});
  CHECK(ColorNet().infer({.samples = samples, .blend = blend})[0] == Rgb{100, 100, 100});
}

TEST_CASE("Weights of another network are refused by name") {
  CHECK_THROWS_WITH(GeoNet(load_weights(kColorNetFile)), ContainsSubstring("vrecon-geonet-1"));
  CHECK_THROWS_WITH(load_weights(kGeoNetFile, "nowhere"), ContainsSubstring("nowhere holds no weights"));
}

}  // namespace vrecon::test
