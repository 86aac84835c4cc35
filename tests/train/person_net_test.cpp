#include "segmentation/person_net.hpp"

#include <vrecon/train/trainer.hpp>

#include "samples/room_views.hpp"
#include "support/rooms.hpp"
#include "support/torch.hpp"
#include "train/person_module.hpp"

namespace vrecon::test {

TEST_CASE("PersonNet's kernels give what libtorch gives for the same weights") {
  const Rig rig = raised_ring(1);
  const Camera& camera = rig.cameras[0];
  const Leveller leveller(camera.depth, camera.world_from_depth.linear().transpose() * Vec3::UnitY());
  const LevelView view = leveller.level(record_room(performer(0), rig).views[0].depth, camera.depth_unit_m);
  const TensorFile weights = load_weights(kPersonNetFile, std::nullopt);
  const Image<float> found = PersonNet(weights).infer(view).log_odds;

  const PersonNetModule module(0, Device::kCpu);
  module.load(weights);
  std::vector<float> features(view.depth_m.pixels.size() * kPersonFeatures);
  encode_person_features(view, features);
  const at::Tensor input =
      to_tensor(features, Device::kCpu).view({1, view.depth_m.height, view.depth_m.width, kPersonFeatures});
  const at::Tensor expected = module.forward(input, /*rough=*/false).first.detach().flatten();
  CHECK(expected.std().item<float>() > 1);
  CHECK(to_tensor(found.pixels, Device::kCpu).sub(expected).abs().max().item<float>() < 0.1f);
}

TEST_CASE("PersonNet learns to tell a doll from a post, and keeps its weights for a later run") {
  const Rig rig = raised_ring(4);
  std::vector<RoomView> views;
  for (Camera camera : rig.cameras) {
    constexpr float kMiddlePx = 0.5f * (kRoomViewSidePx - 1);
    camera.depth = {kRoomViewSidePx, kRoomViewSidePx, kLevelFocalPx, kLevelFocalPx, kMiddlePx, kMiddlePx};
    camera.depth_unit_m = 0.001f;
    const Rig alone{.cameras = {camera}};
    RoomView& view = views.emplace_back();
    view.depth_mm = record_room(doll(), alone).views[0].depth;
    view.center_px = Vec2::Constant(kMiddlePx);
    view.up = camera.world_from_depth.linear().transpose() * Vec3::UnitY();
    view.is_subject = {kRoomViewSidePx, kRoomViewSidePx};
    const Image<std::uint16_t> own = record(mesh_of(doll()), alone).views[0].depth;
    for (std::size_t i = 0; i < own.pixels.size(); ++i)
      view.is_subject.pixels[i] =
          std::int8_t(own.pixels[i] != 0 && std::abs(own.pixels[i] - view.depth_mm.pixels[i]) < 10);
  }
  const TemporaryFolder folder;
  for (const char* split : {"train", "validation"})
    write_room_views(folder.path / split / fmt::format("{}0.safetensors", kRoomViewsPrefix), views);

  const TrainOptions options{.steps = 40, .learning_rate = 0.02f};
  const PersonValidation learnt = train_personnet(folder.path, folder.path / "out", options);
  CHECK(learnt.lost_percent < 20);
  CHECK(learnt.stray_percent < 20);
  CHECK(train_personnet(folder.path, folder.path / "out", options).lost_percent == learnt.lost_percent);
}

}  // namespace vrecon::test
