#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/implicit/geonet.hpp>

#include "device/gpu.hpp"
#include "support/scenes.hpp"
#include "support/torch.hpp"
#include "train/modules.hpp"
#include "train/optimizer.hpp"
#include "train/paper_module.hpp"

namespace vrecon::test {

TEST_CASE("GeoNet's gradients, and a step along them, are as on the CPU") {
  const Device device = gpu();
  try {
    torch_device(device);
  } catch (const Error& error) {
    SKIP(error.what());
  }
  admit_tensors(true);
  const Mesh mesh = mesh_of({{{0, -0.08f, 0}, {0.03f, 0.08f, 0}, 0.06f}}, 0.015f);
  const Observation seen(prepare(record(mesh, ring(3), 0.002f), ring(3)));
  const auto train_on = [&](Device on) {
    const GeoNetModule network(3, on);
    const Observation observation = seen.to(on);
    const Buffer<Vec3> points_m(on, mesh.vertices);
    const auto loss = [&] {
      return (100 * network.distances_m(observation, network.describe_cells(observation), points_m) - 1)
          .square()
          .mean();
    };
    std::vector<at::Tensor> found = torch::autograd::grad({loss()}, network.tensors());
    Optimizer(network.parameters()).step(found, 0.001f, 1);
    found.push_back(loss().detach());
    return found;
  };
  const std::vector<at::Tensor> found = train_on(device), expected = train_on(Device::kCpu);
  admit_tensors(false);
  for (std::size_t i = 0; i < found.size(); ++i)
    CHECK((found[i].cpu() - expected[i]).norm().item<float>() < 0.01f * expected[i].norm().item<float>());
}

TEST_CASE("The paper's configuration gives the same field as on the CPU") {
  const Device device = gpu();
  const TemporaryFolder folder;
  PaperModule(2).save(folder.path / kGeoNetFile);
  const Mesh mesh = mesh_of({ball(Vec3::Zero(), 0.08f)}, 0.015f);
  const Observation seen(prepare(record(mesh, ring(1), 0.002f), ring(1)));
  const auto ask_on = [&](Device on) {
    const Observation observation = seen.to(on);
    const Field field = GeoNet(load_weights(kGeoNetFile, folder.path), on).infer(observation);
    return to_tensor(evaluate(field, {on, mesh.vertices}).download(), Device::kCpu);
  };
  const at::Tensor expected = ask_on(Device::kCpu);
  CHECK((ask_on(device) - expected).abs().max().item<float>() < 0.03f * expected.std().item<float>());
}

}  // namespace vrecon::test
