#include <vrecon/segmentation/subject_finder.hpp>
#include <vrecon/sensor/intake.hpp>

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

FrameSet with_found_masks(FrameSet frame, const Rig& rig, const SubjectOptions& options = {}) {
  const std::vector<Image<std::uint8_t>> masks = SubjectFinder(rig, {&frame, 1}, options).find(frame);
  for (std::size_t c = 0; c < frame.views.size(); ++c) frame.views[c].mask = masks.at(c);
  return frame;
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

TEST_CASE("The thing in the middle is the subject only of a capture without people") {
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

TEST_CASE("A survey warns of a capture without people") {
  Random random(4);
  const Rig rig = make_ring({0, 0.7f, 0}, {}, random);
  const FrameSet frame = record_depth(joined({make_seat(0.45f, random), floor_mesh(0, 4)}), rig, {}, random);
  const Warning warning = Intake(rig).survey(std::vector{frame}).warnings.at(0);
  CHECK(warning.code == WarningCode::kNobodyFound);
  CHECK(warning.camera.empty());
}

TEST_CASE("Masks are in each image's own pixels, also for a camera on its side and a binned one") {
  Random random(6);
  Rig rig = make_ring({0, 0.95f, 0}, {}, random);
  rig.up.reset();
  rig.cameras[1].world_from_depth.rotate(Eigen::AngleAxisf(kPi / 2, Vec3::UnitZ()));
  rig.cameras[2].depth = rig.cameras[2].depth.binned(2);
  const Mesh person = make_puppet(0.2f);
  const FrameSet frame = record_depth(joined({person, floor_mesh(0, 4)}), rig, {}, random);
  const FrameSet found = with_found_masks(frame, rig);

  const RayScene scene(person);
  for (std::size_t c = 0; c < rig.cameras.size(); ++c) {
    const Image<std::uint8_t> truth =
        vrecon::record(person, scene, rig.cameras[c], SensorModel::perfect(), 1, random).mask;
    const Image<std::uint8_t>& mask = found.views[c].mask;
    REQUIRE((mask.width == truth.width && mask.height == truth.height));
    float in_both = 0, in_either = 0;
    for (std::size_t i = 0; i < mask.pixels.size(); ++i) {
      in_both += float(mask.pixels[i] == 255 && truth.pixels[i] != 0);
      in_either += float(mask.pixels[i] != 0 || truth.pixels[i] != 0);
    }
    CAPTURE(c);
    CHECK(in_both / in_either > (c == 2 ? 0.9f : 0.95f));  // Binned, twice the share of its pixels lies on the outline.
  }
}

TEST_CASE("A given mask comes back as it is, and a dropped view gets none") {
  Random random(6);
  const Rig rig = make_ring({0, 0.95f, 0}, {}, random);
  FrameSet frame = record_depth(joined({make_puppet(0.2f), floor_mesh(0, 4)}), rig, {}, random);
  const SubjectFinder finder(rig, {&frame, 1});
  frame.views[0] = {};
  frame.views[1].mask = {frame.views[1].depth.width, frame.views[1].depth.height, 7};
  const std::vector<Image<std::uint8_t>> masks = finder.find(frame);
  CHECK(masks.at(0).empty());
  CHECK((masks.at(1).pixels == frame.views[1].mask.pixels));
  CHECK(std::ranges::count(masks.at(2).pixels, 255) > 10000);

  frame.views[2].depth = {10, 10};
  CHECK_THROWS_WITH(finder.find(frame), ContainsSubstring("cam2: the depth image is 10 x 10"));
  CHECK_THROWS_WITH(SubjectFinder(rig, {}), ContainsSubstring("no frame"));
}

TEST_CASE("The smallest thing that is kept can be set") {
  Random random(7);
  const Rig rig = make_ring({0, 0.95f, 0}, {}, random);
  // The three cameras together see 0.09 m2 of the ball, and over 1 m2 of the person.
  const Mesh person = make_puppet(0.2f), thing = mesh_of({ball({-0.8f, 1, -0.3f}, 0.1f)});
  const FrameSet frame = record_depth(joined({person, thing, floor_mesh(0, 4)}), rig, {}, random);
  SubjectOptions options{.keep = Keep::kAll};
  CHECK(kept_share(with_found_masks(frame, rig, options), rig, thing) > 0.95f);

  change_setting(options.selection.settings(), "smallest_thing_m2", 0.2);
  const FrameSet found = with_found_masks(frame, rig, options);
  CHECK(kept_share(found, rig, thing) == 0);
  CHECK(kept_share(found, rig, person) > 0.9f);

  options.selection.smallest_thing_m2 = -1;
  CHECK_THROWS_WITH(with_found_masks(frame, rig, options), ContainsSubstring("smallest_thing_m2 is -1"));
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
