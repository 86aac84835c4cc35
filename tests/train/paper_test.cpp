#include <numeric>
#include <vrecon/implicit/geonet.hpp>

#include "support/scenes.hpp"
#include "support/torch.hpp"
#include "train/curvature.hpp"
#include "train/paper_module.hpp"

namespace vrecon::test {

TEST_CASE("GeoNet gives what the paper's configuration does in training") {
  const Rig rig = ring(GENERATE(1, 2));
  const Mesh mesh = mesh_of(doll(), 0.02f);
  const FrameSet frame = record(mesh, rig, 0.002f);
  Example example{prepare(frame, rig)};
  example.observe({});
  const PaperModule module(5);
  const at::NoGradGuard no_gradients;
  Random random(1);
  // Biases start at 0, which would hide a mistake in adding them.
  for (const auto& [name, tensor] : module.parameters()) {
    if (!name.ends_with("bias")) continue;
    for (float& value : std::span(tensor.data_ptr<float>(), tensor.numel())) value = random.normal(0.02f);
  }
  const at::Tensor expected = module.encode_scene(example, frame)({Device::kCpu, mesh.vertices});
  const auto spread_m = expected.std().item<float>();
  REQUIRE(spread_m > 1e-4f);

  const TemporaryFolder folder;
  module.save(folder.path / kGeoNetFile);
  std::vector<float> found(mesh.vertices.size());
  GeoNet(load_weights(kGeoNetFile, folder.path)).infer(example.observation).evaluate(mesh.vertices, found);
  CHECK((to_tensor(found, Device::kCpu) - expected).abs().max().item<float>() < 0.03f * spread_m);
}

TEST_CASE("The paper's encoder has the size of HRNetV2-W18-Small-v2") {
  // Its table of stages has two bottlenecks, then 1, 3 and 2 modules of 2, 3 and 4 branches.
  constexpr int kTrunk = 2 + 1 + 2 * 3, kTransitions = 4, kBlocks = 4 * (2 + 3 * 3 + 2 * 4);
  constexpr int kExchanges = 2 + 3 * 7 + 2 * 16, kHead = 4;
  const PaperModule module;
  const auto is_convolution = [](const auto& entry) {
    return entry.first.starts_with("encoder") && entry.second.dim() == 2;
  };
  CHECK(std::ranges::count_if(module.parameters(), is_convolution) ==
        kTrunk + kTransitions + kBlocks + kExchanges + kHead);
}

TEST_CASE("Gaussian curvature sums to 4 pi over a closed surface, and is none on a flat one") {
  const Mesh sphere = mesh_of({ball(Vec3::Zero(), 0.05f)});
  const std::vector<float> own = gaussian_curvature(sphere, 0);
  CHECK(std::abs(std::reduce(own.begin(), own.end()) - 4 * kPi) < 0.01f);
  CHECK(std::abs(gaussian_curvature(sphere, 0.2f).at(7) - 4 * kPi) < 0.01f);

  Mesh fan{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}}, {{0, 1, 2}, {0, 2, 3}, {0, 3, 4}, {0, 4, 1}}};
  const std::vector<Vec3> points = {{0.1f, 0, 0.3f}, {0.9f, 0, 0}};
  CHECK(near_high_curvature(fan, points) == std::vector{false, false});
  fan.vertices[0].z() = 0.2f;
  CHECK(near_high_curvature(fan, points) == std::vector{true, false});
}

}  // namespace vrecon::test
