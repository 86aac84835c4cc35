#include <vrecon/metrics/comparison.hpp>
#include <vrecon/take/tracker.hpp>

#include "codec/mesh_codec.hpp"
#include "support/scenes.hpp"
#include "take/steadying.hpp"

namespace vrecon::test {
namespace {

Vec3 spots(const Vec3& point_m) { return 128 + 100 * (70 * point_m.array()).sin(); }

/// Returns the frame of a shape that is measured all over. It is grey, unless it has spots that have moved by `motion`.
/// A photo from +Z then shows them on the side that faces it.
Painter frame_of(const Shape& shape, const std::optional<Pose>& motion = {}) {
  Mesh mesh = mesh_of(shape);
  mesh.confidence.assign(mesh.vertices.size(), 1);
  const std::vector<Vec3> normals = vertex_normals(mesh);
  // This photo has no detail to add, since it is of one colour.
  const auto photos = std::make_shared<const std::vector<Image<Rgb>>>(1, Image<Rgb>(240, 220));
  Buffer<ColorSample> samples(Device::kCpu, std::ssize(normals), {});
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v) {
    const bool is_seen = motion && normals[v].z() > 0;
    mesh.colors[v] = is_seen ? to_rgb(spots(motion->inverse() * mesh.vertices[v])) : Rgb{128, 128, 128};
    samples[std::int64_t(v)].weight = is_seen ? 1 : 0;
  }
  return {mesh, {.cameras = {0}, .samples = {samples}, .gains = {Device::kCpu, 1, Vec3::Ones()}}, ring(1), photos};
}

Pose turn_about_y(float angle_rad) { return Pose(Eigen::AngleAxisf(angle_rad, Vec3::UnitY())); }

/// Returns the mean distance of the vertices from where the motion would have taken those of the keyframe.
float slip_m(const Mesh& keyframe, const Mesh& tracked, const Pose& motion) {
  float sum = 0;
  for (std::size_t v = 0; v < keyframe.vertices.size(); ++v)
    sum += (motion * keyframe.vertices[v] - tracked.vertices[v]).norm();
  return sum / float(keyframe.vertices.size());
}

}  // namespace

TEST_CASE("A keyframe follows an arm that swings 5 cm a frame") {
  const auto swung = [](int frame) {
    Shape shape = doll();
    shape[2].to_m.z() += 0.05f * float(frame);
    return shape;
  };
  TakeTracker tracker({3000, 256});
  REQUIRE(tracker.add(frame_of(swung(-3))));
  const std::vector<Vec3i> faces = tracker.mesh().faces;
  for (int frame = -2; frame <= 0; ++frame) {
    CHECK(!tracker.add(frame_of(swung(frame))));
    CHECK(tracker.mesh().faces == faces);
    CHECK(compare(tracker.mesh(), mesh_of(swung(frame)), {.samples = 5000}).chamfer_mm < 0.5f);
  }
}

TEST_CASE("A column that spins is followed by its colours, and its far side keeps those it was seen with") {
  const Shape column = {{{0, -0.15f, 0}, {0, 0.15f, 0}, 0.1f}};
  constexpr float kStepRad = 0.12f;
  constexpr int kFrames = 8;
  TakeTracker tracker({3000, 256});
  tracker.add(frame_of(column, Pose::Identity()));
  const Mesh keyframe = tracker.mesh();
  for (int frame = 1; frame <= kFrames; ++frame)
    CHECK(!tracker.add(frame_of(column, turn_about_y(kStepRad * float(frame)))));
  CHECK(slip_m(keyframe, tracker.mesh(), turn_about_y(kStepRad * kFrames)) < 0.004f);

  const Texture& texture = tracker.texture();
  float error = 0, count = 0;
  for (std::size_t f = 0; f < keyframe.faces.size(); ++f) {
    const int v = keyframe.faces[f][0];
    if (keyframe.vertices[v].z() < 0.02f || tracker.mesh().vertices[v].z() > -0.02f) continue;
    const Vec2 at_px = 256 * texture.uvs[texture.faces[f][0]].array() - 0.5f;
    error += (bilinear(texture.image, at_px.x(), at_px.y()) - spots(keyframe.vertices[v])).norm();
    ++count;
  }
  CHECK(count > 50);
  CHECK(error / count < 40);  // Grey would be off by 120.
}

TEST_CASE("A head whose nose the motion has lost gets a new keyframe, though little of the body misfits") {
  const auto with_nose_at = [](float angle_rad) {
    const Vec3 middle_m(0, 0.45f, 0), nose_m = middle_m + turn_about_y(angle_rad) * Vec3(0, 0, 0.09f),
                                      along_m(0, 0.03f, 0);
    return Shape{{{0, -0.4f, 0}, {0, 0.1f, 0}, 0.15f},
                 {middle_m, middle_m, 0.09f},
                 {nose_m - along_m, nose_m + along_m, 0.011f}};
  };
  TakeTracker tracker({6000, 256});
  tracker.add(frame_of(with_nose_at(0)));
  CHECK(!tracker.add(frame_of(with_nose_at(0.03f))));
  CHECK(tracker.add(frame_of(with_nose_at(kPi))));
}

TEST_CASE("A keyframe's faces grow with its area unless they are given, and stay within the format") {
  const auto faces_for = [](float radius_m, std::optional<int> faces) {
    TakeTracker tracker({faces, 1024});
    tracker.add(Painter(mesh_of({ball(Vec3::Zero(), radius_m)}, 0.02f)));
    return double(tracker.mesh().faces.size());
  };
  CHECK(std::abs(faces_for(0.3f, {}) - kTakeFaces) < 10);
  CHECK(std::abs(faces_for(0.6f, {}) / kTakeFaces - 4 * kPi * 0.36 / 2.2) < 0.01);
  CHECK(std::abs(faces_for(0.6f, 5000) - 5000) < 10);
  CHECK_THROWS_WITH(TakeTracker({kMostCodedFaces + 1}), ContainsSubstring("at most 1000000"));
}

TEST_CASE("A tracker's settings reach it: allowed no misfit, it starts anew where it otherwise follows") {
  const auto starts_anew = [](float misfit_width_m) {
    TakeTracker tracker({3000, 256, {.misfit_width_m = misfit_width_m}});
    tracker.add(frame_of(doll()));
    Shape with_ball = doll();
    with_ball.push_back(ball({-0.25f, 0.2f, 0}, 0.012f));
    return tracker.add(frame_of(with_ball));
  };
  CHECK(!starts_anew(TakeTrackingOptions().misfit_width_m));
  CHECK(starts_anew(0));
}

TEST_CASE("Two who meet keep their keyframe, and two who part, or one who enters, get a new one") {
  const auto pair_at = [](float x_m) { return Shape{ball({-x_m, 0, 0}, 0.12f), ball({x_m, 0, 0}, 0.12f)}; };
  TakeTracker meeting({2000, 256}), parting({2000, 256});
  meeting.add(frame_of(pair_at(0.15f)));
  for (const float x_m : {0.135f, 0.12f, 0.11f}) CHECK(!meeting.add(frame_of(pair_at(x_m))));

  for (const float x_m : {0.1f, 0.115f, 0.13f, 0.145f, 0.16f}) parting.add(frame_of(pair_at(x_m)));
  CHECK(count_parts(parting.mesh()) == 2);
  Shape three = pair_at(0.16f);
  three.push_back(ball({0, 0.3f, 0}, 0.06f));
  CHECK(parting.add(frame_of(three)));
  CHECK(count_parts(parting.mesh()) == 3);
}

TEST_CASE("Steadying takes out noise, and leaves a steady acceleration and a sudden jump") {
  const Mesh still = mesh_of({ball(Vec3::Zero(), 0.05f)}, 0.01f);
  const auto steadied_error_m = [&](float noise_m, const auto& offset_m) {
    Random random(1);
    std::vector<Mesh> frames(12, still);
    for (int t = 0; t < 12; ++t) {
      frames[t].confidence.assign(still.vertices.size(), 1);
      for (Vec3& p : frames[t].vertices) p += random.normal(noise_m) * p.normalized() + Vec3(offset_m(float(t)), 0, 0);
    }
    steady_motion(frames);
    return slip_m(still, frames[6], Pose(Eigen::Translation3f(offset_m(6), 0, 0)));
  };
  const auto falling = [](float t) { return 0.005f * t * t; };
  CHECK(steadied_error_m(0, falling) < 1e-6f);
  CHECK(steadied_error_m(0.0005f, falling) < 0.85f * 0.8f * 0.0005f);  // Noise alone is off by 0.8 of its deviation.
  CHECK(steadied_error_m(0, [](float t) { return t < 6 ? 0 : 0.05f; }) < 0.0002f);
}

}  // namespace vrecon::test
