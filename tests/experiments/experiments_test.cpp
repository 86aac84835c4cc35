#include <ATen/TensorOperators.h>
#include <torch/csrc/autograd/autograd.h>

#include <vrecon/geometry/marching_cubes.hpp>

#include "key_volume.hpp"
#include "rivals.hpp"
// libtorch has a macro of this name too.
#undef CHECK
#include "support/scenes.hpp"

namespace vrecon::test {

TEST_CASE("Each rival goes by the inputs that it is said to have, and no others") {
  const std::string name = GENERATE("depth-only", "rgbd", "pifu", "ifnet");
  CAPTURE(name);
  const std::unique_ptr<Learner> network = experiments::make_rival(name);
  const Mesh mesh = mesh_of(doll(), 0.02f);
  const auto ask = [&](const FrameSet& frame) {
    Example example{prepare(frame, ring(2))};
    example.observe(network->supervision());
    return network->encode_scene(example, frame)({Device::kCpu, mesh.vertices});
  };
  const at::Tensor plain = ask(record(mesh, ring(2)));
  const auto changes = [&](const FrameSet& frame) {
    return (ask(frame) - plain).abs().mean().item<float>() > 1e-3f * plain.std().item<float>();
  };
  CHECK(changes(record(mesh, ring(2), 0.003f)) == (name != "pifu"));
  CHECK(changes(record(mesh, ring(2), 0, 0, [](const Vec3&) { return Vec3(255, 0, 0); })) ==
        (name == "rgbd" || name == "pifu"));
  for (const at::Tensor& gradient : torch::autograd::grad({plain.sum()}, network->tensors()))
    REQUIRE(gradient.norm().item<float>() > 0);
}

TEST_CASE("A key volume follows a slow, solid subject, and has less noise than one frame") {
  experiments::KeyVolume volume(0.005f);
  Shape shape = doll();
  std::vector<DepthMap> maps;
  Mesh fused;
  for (int number = 0; number < 6; ++number) {
    for (Capsule& part : shape) {
      part.from_m.x() += 0.008f;
      part.to_m.x() += 0.008f;
    }
    maps = prepare(record(mesh_of(shape), ring(3), 0.002f, number), ring(3));
    fused = volume.add(TrackableFrame(maps));
  }
  VoxelGrid grid;
  fuse_tsdf(maps, 0.005f, grid);
  const Mesh alone = marching_cubes(grid);
  CHECK(mean_error_m(shape, fused.vertices) < 0.8f * mean_error_m(shape, alone.vertices));
  CHECK(area_m2(fused) > 0.8 * area_m2(mesh_of(shape)));
}

}  // namespace vrecon::test
