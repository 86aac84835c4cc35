#include "rays/ray_scene.hpp"
#include "segmentation/subject_segmenter.hpp"
#include "segmentation/up.hpp"
#include "support/rooms.hpp"
#include "synth/camera_ring.hpp"
#include "synth/furniture.hpp"
#include "synth/puppet.hpp"
#include "synth/sensor_model.hpp"

// PersonNet was not trained on the puppet, so these tests show it somebody new.
namespace vrecon::test {
namespace {

Mesh placed(Mesh mesh, const Vec3& place_m, const Vec3& scale = Vec3::Ones()) {
  for (Vec3& vertex : mesh.vertices) vertex = place_m + scale.cwiseProduct(vertex);
  mesh.colors.clear();
  return mesh;
}

Mesh joined(std::initializer_list<Mesh> meshes) {
  Mesh all;
  for (const Mesh& mesh : meshes) append(all, placed(mesh, Vec3::Zero()));
  return all;
}

FrameSet record_depth(const Mesh& mesh, const Rig& rig, const SensorModel& sensor, Random& random) {
  const RayScene scene(mesh);
  FrameSet frame;
  for (const Camera& camera : rig.cameras)
    frame.views.push_back({vrecon::record(mesh, scene, camera, sensor, 1, random).depth});
  return frame;
}

/// Returns the share of the pixels that show `part` which are in the masks.
float kept_share(const FrameSet& found, const Rig& rig, const Mesh& part) {
  constexpr float kSameM = 0.02f;
  Random random(0);
  const FrameSet alone = record_depth(part, rig, SensorModel::perfect(), random);
  int shown = 0, kept = 0;
  for (std::size_t c = 0; c < found.views.size(); ++c) {
    const View& view = found.views[c];
    for (std::size_t i = 0; i < view.depth.pixels.size(); ++i) {
      const int depth = view.depth.pixels[i], own_depth = alone.views[c].depth.pixels[i];
      if (depth == 0 || rig.cameras[c].depth_unit_m * float(std::abs(depth - own_depth)) > kSameM) continue;
      ++shown;
      kept += int(view.mask.pixels[i] != 0);
    }
  }
  REQUIRE(shown > 1000);
  return float(kept) / float(shown);
}

}  // namespace

TEST_CASE("An adult and a child who stand still are kept, and the furniture beside them is not") {
  Random random(GENERATE(1u, 2u, 3u));
  const Rig rig = make_ring({0, 0.95f, 0}, {}, random);
  const Mesh adult = make_puppet(0.2f);
  const Mesh child = placed(adult, {-0.8f, 0, -0.3f}, {0.7f, 0.6f, 0.7f});  // A child is stockier than an adult.
  const Mesh furniture = joined({placed(make_table({0.7f, 0.75f, 0.6f}, random), {1.1f, 0, 0.2f}),
                                 placed(make_seat(0.45f, random), {0.3f, 0, -1.1f})});
  const FrameSet frame = record_depth(joined({adult, child, furniture, floor_mesh(0, 4)}), rig, {}, random);

  const FoundSubjects found = SubjectSegmenter(rig, {&frame, 1}).find_subjects(frame);
  CHECK(found.has_performer);
  CHECK(kept_share(found.frame, rig, adult) > 0.95f);
  CHECK(kept_share(found.frame, rig, child) > 0.95f);
  CHECK(kept_share(found.frame, rig, furniture) < 0.01f);
}

TEST_CASE("The thing in the middle is the subject only of a take without people") {
  Random random(4);
  const Rig rig = make_ring({0, 0.7f, 0}, {}, random);
  const Mesh seat = make_seat(0.45f, random);
  const Mesh table = placed(make_table({0.6f, 0.75f, 0.6f}, random), {1.3f, 0, 0.6f});
  const FrameSet frame = record_depth(joined({seat, table, floor_mesh(0, 4)}), rig, {}, random);

  SubjectSegmenter segmenter(rig, {&frame, 1});
  CHECK(!segmenter.expects_people());
  const FrameSet found = segmenter.find_subjects(frame).frame;
  CHECK(kept_share(found, rig, seat) > 0.9f);
  CHECK(kept_share(found, rig, table) == 0);
  segmenter.expect_people();
  CHECK(kept_share(segmenter.find_subjects(frame).frame, rig, seat) == 0);
}

TEST_CASE("Up is found however the cameras are rolled") {
  const int quarter_turns = GENERATE(0, 1, 2, 3);
  Random random(5);
  Rig rig = make_ring({0, 0.95f, 0}, {}, random);
  rig.up.reset();
  for (Camera& camera : rig.cameras)
    camera.world_from_depth.rotate(Eigen::AngleAxisf(float(quarter_turns) * kPi / 2, Vec3::UnitZ()));
  const FrameSet frame = record_depth(joined({make_puppet(0.2f), floor_mesh(0, 4)}), rig, {}, random);
  CHECK(find_up(rig, {&frame, 1}, PersonNet(load_weights(kPersonNetFile, std::nullopt))).y() > std::cos(0.01f));
}

}  // namespace vrecon::test
