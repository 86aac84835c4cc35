#include "calibration/calibration.hpp"
#include "calibration/registration.hpp"
#include "fusion/still_volume.hpp"
#include "segmentation/subject_segmenter.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

constexpr float kFloorM = -0.3f;

/// A doll that stands on the floor, with a ball in the air beside it.
Shape performer(float turn_rad) {
  Shape shape = doll();
  shape.insert(shape.end(), {{{0, -0.1f, 0}, {0.02f, kFloorM + 0.03f, 0}, 0.05f},
                             {{0.02f, kFloorM + 0.03f, 0}, {0.02f, kFloorM + 0.03f, 0.15f}, 0.03f},
                             ball({-0.22f, 0.15f, 0.1f}, 0.06f)});
  const Eigen::AngleAxisf turn(turn_rad, Vec3::UnitY());
  for (Capsule& part : shape) part = {turn * part.from_m, turn * part.to_m, part.radius_m};
  return shape;
}

/// It hides part of the doll from the first camera.
Shape stool() { return {{{0.02f, kFloorM, 0.42f}, {0.02f, 0.08f, 0.42f}, 0.05f}}; }

Mesh floor_mesh() {
  Mesh mesh;
  for (int i = 0; i < 41 * 41; ++i) {
    const Eigen::Vector2i node(i % 41, i / 41);
    mesh.vertices.emplace_back(0.1f * float(node.x() - 20), kFloorM, 0.1f * float(node.y() - 20));
    if (node.maxCoeff() < 40) mesh.faces.insert(mesh.faces.end(), {{i, i + 41, i + 1}, {i + 1, i + 41, i + 42}});
  }
  mesh.colors.resize(mesh.vertices.size(), {150, 150, 150});
  return mesh;
}

/// Cameras that look down a little, as on tripods.
Rig raised_ring(int cameras) {
  Rig rig = ring(cameras);
  for (Camera& camera : rig.cameras) {
    camera.world_from_depth =
        look_at(camera.world_from_depth.translation() + Vec3(0, 0.3f, 0), Vec3::Zero(), Vec3::UnitY());
  }
  return rig;
}

FrameSet record_room(const Shape& subject, const Rig& rig) {
  Mesh mesh = floor_mesh();
  append(mesh, mesh_of(stool(), 0.01f));
  if (!subject.empty()) append(mesh, mesh_of(subject));
  FrameSet frame = record(mesh, rig, 0.001f);
  for (View& view : frame.views) view.mask = {}, view.color = {};
  return frame;
}

/// The mean distance by which the cameras of `found` misplace the doll, once the first cameras coincide.
float pose_error_m(const Rig& found, const Rig& truth) {
  const Pose truth_from_found = truth.cameras[0].world_from_depth * found.cameras[0].world_from_depth.inverse();
  float worst_m = 0;
  for (std::size_t c = 0; c < truth.cameras.size(); ++c) {
    const Pose change =
        truth_from_found * found.cameras[c].world_from_depth * truth.cameras[c].world_from_depth.inverse();
    for (const Capsule& part : doll()) worst_m = std::max(worst_m, (change * part.to_m - part.to_m).norm());
  }
  return worst_m;
}

}  // namespace

TEST_CASE("The subject is found with its feet and its ball, without the floor and the stool") {
  const Rig rig = raised_ring(3);
  const Shape subject = performer(0);
  const std::vector frames = {record_room(subject, rig), record_room(performer(1), rig),
                              record_room(performer(2), rig)};
  StageOptions options;
  const int help = GENERATE(0, 1, 2);
  if (help == 1) options.empty_room = steady_depth(rig, std::array{record_room({}, rig)});
  if (help == 2) options.bounds_m = Box(Vec3(-0.4f, -1, -0.3f), Vec3(0.4f, 1, 0.3f));
  const SubjectSegmenter stage(rig, frames, options);
  CHECK(std::abs(stage.floor().value_or(Plane(Vec3::UnitY(), 0)).offset() + kFloorM) < 0.002f);
  CHECK(stage.furniture_m().size() == (help == 0 ? 1 : 0));

  FrameSet frame = frames[0];
  stage.find_subjects(frame);
  int own = 0, lost = 0, taken = 0;
  for (std::size_t c = 0; c < 3; ++c) {
    const View& view = frame.views[c];
    for (int y = 0; y < view.depth.height; ++y) {
      for (int x = 0; x < view.depth.width; ++x) {
        const Vec3 point_m = rig.cameras[c].depth_viewpoint().unproject(
            float(x), float(y), rig.cameras[c].depth_unit_m * float(view.depth(x, y)));
        const float off_m = distance_m(subject, point_m);
        own += int(off_m < 0.003f);
        lost += int(off_m < 0.003f && point_m.y() > kFloorM + 0.01f && view.mask(x, y) == 0);
        taken += int(off_m > 0.01f && view.depth(x, y) != 0 && view.mask(x, y) != 0);
      }
    }
  }
  CHECK((own > 10000 && lost < own / 500 && taken == 0));
  const Vec3 toe = rig.cameras[0].depth_viewpoint().project({0.03f, kFloorM + 0.1f, 0});
  const View& first = frame.views[0];
  CHECK((first.mask(int(toe.x()), int(toe.y())) != 0 && first.depth(int(toe.x()), int(toe.y())) == 0 &&
         !first.hidden.empty()));
}

TEST_CASE("A dark hole in the depth joins the subject, and the void around it does not") {
  const Rig rig = ring(1);
  FrameSet frame = record(mesh_of({ball(Vec3::Zero(), 0.2f)}), rig);
  View& view = frame.views[0];
  const Image<std::uint8_t> whole = std::exchange(view.mask, {});
  for (std::size_t i = 0; i < whole.pixels.size(); ++i) {
    const bool hair = whole.pixels[i] != 0 && int(i) / whole.width < whole.height / 2 - 20;
    view.color.pixels[i].fill(hair ? 40 : 150);
    if (hair) view.depth.pixels[i] = 0;
  }
  SubjectSegmenter(rig, {&frame, 1}).find_subjects(frame);
  CHECK(std::abs(std::ranges::count(view.mask.pixels, 0) - std::ranges::count(whole.pixels, 0)) < 60);
}

TEST_CASE("Wrong poses are mended from the subject, and good ones are left exactly as they are") {
  const Rig truth = raised_ring(GENERATE(3, 4));
  std::vector<Moment> moments;
  for (const float turn_rad : {0.0f, 1.5f, 3.0f})
    moments.push_back(scan_frame(record(mesh_of(performer(turn_rad)), truth, 0.001f), truth));
  Rig rig = truth;
  CHECK(std::ranges::max(refine_poses(rig, moments)) == 0);
  CHECK(rig.cameras[1].world_from_depth.matrix() == truth.cameras[1].world_from_depth.matrix());
  Random random(1);
  for (Camera& camera : std::span(rig.cameras).subspan(1))
    camera.world_from_depth.rotate(random.turn(0.005f)).translate(0.01f * random.direction());
  REQUIRE(pose_error_m(rig, truth) > 0.008f);
  refine_poses(rig, moments);
  CHECK(pose_error_m(rig, truth) < 0.002f);
}

TEST_CASE("A turning subject gives the poses from nothing, and a round one says that it cannot") {
  const Rig truth = raised_ring(GENERATE(3, 4));
  Rig rig = truth;
  rig.up.reset();
  for (Camera& camera : rig.cameras) camera.world_from_depth.setIdentity();
  std::vector<FrameSet> frames(6);
  for (int f = 0; f < 6; ++f) frames[f] = record_room(performer(float(f)), truth);
  Rig failed = rig;
  calibrate_from_person(rig, frames);
  CHECK(pose_error_m(rig, truth) < 0.003f);
  REQUIRE(stand_on_floor(rig, frames));
  for (std::size_t c = 0; c < rig.cameras.size(); ++c) {
    CHECK(std::abs(rig.cameras[c].world_from_depth.translation().y() + kFloorM -
                   truth.cameras[c].world_from_depth.translation().y()) < 0.003f);
  }
  frames.assign(2, record_room({{{0, kFloorM, 0}, {0, 0.2f, 0}, 0.12f}}, truth));
  CHECK_THROWS_WITH(calibrate_from_person(failed, frames), ContainsSubstring("no one pose"));
}

TEST_CASE("A target's points give the poses despite an outlier, but not for a camera that never shares them") {
  const Rig truth = ring(4);
  Random random(1);
  std::vector<TargetSighting> sightings(9, TargetSighting(4));
  for (std::size_t s = 0; s < sightings.size(); ++s) {
    for (int i = 0; i < 15; ++i) {
      const Vec3 point_m = random.normal3(0.2f);
      for (const std::size_t c : {s % 3, s % 3 + 1}) {
        sightings[s][c].emplace_back(truth.cameras[c].world_from_depth.inverse() * point_m +
                                     random.normal3(s == 0 ? 0.1f : 0.0005f));
      }
    }
  }
  Rig rig = truth;
  calibrate_from_target(rig, sightings);
  CHECK(pose_error_m(rig, truth) < 0.001f);
  for (TargetSighting& sighting : sightings) sighting[3].clear();
  CHECK_THROWS_WITH(calibrate_from_target(rig, sightings), ContainsSubstring("cam3: it never sees"));
}

TEST_CASE("A still scene fused from many views lies on the truth, in its colours") {
  const Rig rig = ring(8);
  const FrameSet frame = record(mesh_of(doll()), rig, 0.002f);
  StillVolume volume(0.005f);
  for (std::size_t c = 0; c < 8; ++c) volume.add(frame.views[c], rig.cameras[c]);
  const Mesh mesh = volume.extract();
  REQUIRE(mesh.vertices.size() > 5000);
  CHECK(mean_error_m(doll(), mesh.vertices) < 0.002f);
  float color_error = 0;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v)
    color_error += (to_vec(mesh.colors[v]) - paint_at(mesh.vertices[v])).norm();
  CHECK(color_error / float(mesh.vertices.size()) < 10);
}

}  // namespace vrecon::test
