#include <vrecon/metrics/comparison.hpp>
#include <vrecon/specular/reconstruct.hpp>

#include "specular/agreement.hpp"
#include "specular/frontier.hpp"
#include "specular/pose_refinement.hpp"
#include "specular/remeshing.hpp"
#include "support/scenes.hpp"
#include "synth/mirror_shapes.hpp"
#include "synth/mirror_studio.hpp"

namespace vrecon::test {
namespace {

using namespace specular;

/// Returns the options of a quick capture, in which a pixel is about 2 mm at the object.
MirrorStudioOptions small() { return {.photos = 20, .width_px = 160}; }

/// A simulated capture, with the truth that a reconstruction of it is judged by.
struct Shoot {
  Mesh truth;
  Image<Vec3> panorama = make_panorama(1, 512);
  Eigen::Matrix3f panorama_from_world;
  std::vector<Photo> photos;

  explicit Shoot(const MirrorStudioOptions& options = small(),
                 Mesh object = make_mirror_shape(MirrorShape::kDented, 0.002f))
      : truth(std::move(object)) {
    const MirrorStudio studio(truth, panorama, options);
    panorama_from_world = studio.panorama_from_world();
    for (int i = 0; i < options.photos; ++i) {
      const MirrorStudio::Shot shot = studio.shoot(i);
      photos.push_back(crop_photo(shot.camera, shot.image, shot.mask));
    }
  }

  Result run(Method method = Method::kDefault) const { return reconstruct(photos, panorama, {.method = method}); }
  Comparison score(const Mesh& mesh) const { return compare(mesh, truth, {.samples = 5000}); }
};

Mesh sphere() { return mesh_of({ball(Vec3::Zero(), 0.1f)}, 0.002f); }

}  // namespace

TEST_CASE("A mirror sphere's normals are recovered") {
  const Shoot shoot(small(), sphere());
  const Method method = GENERATE(Method::kDefault, Method::kPaper);
  const Mesh mesh = shoot.run(method).mesh;
  const std::vector<Vec3> normals = vertex_normals(mesh);
  float error_deg = 0;
  for (std::size_t v = 0; v < normals.size(); ++v) {
    error_deg += (normals[v] - mesh.vertices[v].normalized()).norm() * 180 / kPi / float(normals.size());
  }
  CHECK(error_deg < (method == Method::kDefault ? 0.5f : 2.5f));
  CHECK(std::ranges::min(mesh.confidence) >= 0);
  if (method == Method::kPaper) return;
  CHECK(std::ranges::count_if(mesh.confidence, [](float c) { return c > 0.8f && c <= 1; }) >
        0.9 * double(normals.size()));
}

TEST_CASE("Dents that no silhouette shows are recovered, in a closed mesh that does not cut itself") {
  const Shoot shoot;
  const Method method = GENERATE(Method::kDefault, Method::kPaper, Method::kHull);
  const Mesh mesh = shoot.run(method).mesh;
  CHECK(count_open_edges(mesh) == 0);
  CHECK(volume_m3(mesh) > 0);
  CHECK(find_self_intersections(mesh).empty());
  const auto hit = RayScene(mesh).cast({0.2f, 0, 0}, -Vec3::UnitX());
  const float above_floor_m = 0.125f - (hit ? hit->distance : 0);
  if (method == Method::kHull) {
    CHECK(above_floor_m > 0.007f);
  } else {
    CHECK(std::abs(above_floor_m) < (method == Method::kDefault ? 0.0005f : 0.003f));
    CHECK(shoot.score(mesh).chamfer_mm < (method == Method::kDefault ? 0.2 : 0.8));
  }
}

TEST_CASE("The variants after Oxholm and Nishino carve into a dent, and end in a closed mesh") {
  const Shoot shoot;
  std::vector<float> floors_m;
  const auto record_floor = [&](const Mesh& mesh) {
    const auto hit = RayScene(mesh).cast({0.2f, 0, 0}, -Vec3::UnitX());
    floors_m.push_back(hit ? 0.2f - hit->distance : 1);
  };
  const Method method = GENERATE(Method::kOxholm1, Method::kOxholm2, Method::kOxholm3);
  const Mesh mesh = reconstruct(shoot.photos, shoot.panorama, {.method = method, .on_iteration = record_floor}).mesh;
  REQUIRE(floors_m.size() == 6);
  CHECK(floors_m[2] < floors_m[0] - 0.001f);
  CHECK(count_open_edges(mesh) == 0);
  CHECK(find_self_intersections(mesh).empty());
}

TEST_CASE("The result does not depend on the world's scale or origin") {
  Shoot shoot;
  const Mesh expected = shoot.run().mesh;
  const auto [scale, shift] = GENERATE(std::pair{1e-3, 0.01}, std::pair{500.0, 4e8});
  for (Photo& photo : shoot.photos) {
    photo.camera.world_from_camera.translation() = scale * photo.camera.world_from_camera.translation().array() + shift;
  }
  Result result = shoot.run();
  for (Vec3& p : result.mesh.vertices) p = (((p.cast<double>() + result.origin).array() - shift) / scale).cast<float>();
  CHECK(compare(result.mesh, expected, {.samples = 5000}).chamfer_mm < 0.05);
}

TEST_CASE("The panorama's rotation and distance, the tint and the masks' margin are found") {
  MirrorStudioOptions options = small();
  options.phone = true;
  options.tint = {0.9f, 0.7f, 0.4f};
  options.loose_px = 2;
  options.walls_m = 2;
  Shoot shoot(options);
  if (GENERATE(false, true)) {
    for (int y = 0; y < shoot.panorama.height; ++y)
      std::ranges::reverse(std::span(&shoot.panorama(0, y), shoot.panorama.width));
    shoot.panorama_from_world.row(1) *= -1;
  }
  const Result result = shoot.run();
  const Lighting lighting = result.lighting.value_or(Lighting{});
  CHECK((lighting.panorama_from_world - shoot.panorama_from_world).norm() < 0.01f);
  CHECK(std::abs(lighting.panorama_distance.value_or(0) - 2.4) < 0.5);  // The room's corners are 3.5 m away.
  CHECK((lighting.tint - options.tint).norm() < 0.04f);
  CHECK(std::abs(result.mask_margin_px - 2) < 0.4f);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.4);
}

TEST_CASE("Masks that have grown unevenly neither shrink the object nor move the cameras") {
  Shoot shoot;
  Random random(1);
  for (Photo& photo : shoot.photos) {
    const Image<float> given = photo.coverage;
    for (int i = 0; i < std::ssize(given.pixels); ++i) {
      const int x = i % given.width + round_int(random.normal(1.5f)),
                y = i / given.width + round_int(random.normal(1.5f));
      if (given.pixels[i] > 0.5f && given.contains(x, y)) photo.coverage(x, y) = 1;
    }
  }
  const Result result = shoot.run();
  CHECK(result.pose_correction_deg == 0);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.25);
}

TEST_CASE("Reflections alone place the panorama when the backgrounds show something else") {
  MirrorStudioOptions options = small();
  options.phone = true;
  Shoot shoot(options);
  Random random(1);
  for (Photo& photo : shoot.photos) {
    for (Photo::Patch& patch : photo.background) patch.color = Vec3::Constant(random.uniform(0.2f, 0.3f));
  }
  const Result result = shoot.run();
  CHECK((result.lighting.value_or(Lighting{}).panorama_from_world - shoot.panorama_from_world).norm() < 0.02f);
  CHECK(shoot.score(result.mesh).chamfer_mm < 0.3);
}

TEST_CASE("Frontier points lie on the object; wrong poses are mended, and right ones left alone") {
  MirrorStudioOptions options = small();
  options.pose_error_deg = GENERATE(0.0f, 0.4f);
  const Shoot shoot(options, sphere());
  Scene scene(shoot.photos);
  CHECK((refine_poses(scene) > 0) == (options.pose_error_deg > 0));
  const std::vector<FrontierPoint> points = find_frontier_points(scene);
  REQUIRE(points.size() > 300);
  double error_m = 0;
  for (const FrontierPoint& frontier : points) {
    error_m += std::abs((frontier.point().cast<double>() * scene.world_unit + scene.world_origin).norm() - 0.1);
  }
  CHECK(error_m / double(points.size()) < 0.0006);
}

TEST_CASE("Reflections that do not match the panorama are refused, with the cause") {
  MirrorStudioOptions options = small();
  SECTION("another room") {
    Shoot shoot;
    shoot.panorama = make_panorama(2, 512);
    CHECK_THROWS_WITH(shoot.run(GENERATE(Method::kDefault, Method::kPaper)), ContainsSubstring("another place"));
  }
  SECTION("the remedy is named without a command-line flag") {
    const Shoot shoot;
    CHECK_THROWS_WITH(check_agreement(Scene(shoot.photos), /*agreement=*/0, /*strictness=*/1),
                      ContainsSubstring("method \"hull\"") && !ContainsSubstring("--"));
  }
  SECTION("a matte object") {
    options.matte = true;
    CHECK_THROWS_WITH(Shoot(options).run(), ContainsSubstring("matte"));
  }
  SECTION("a turntable") {
    Shoot shoot(small(), sphere());  // Each photo of a turning sphere is the same.
    const Photo still = shoot.photos[10];
    for (int i = 0; Photo& photo : shoot.photos) {
      photo = still;
      photo.camera.world_from_camera.prerotate(Eigen::AngleAxisd(0.3 * i++, Eigen::Vector3d::UnitZ()));
    }
    CHECK_THROWS_WITH(shoot.run(), ContainsSubstring("turntable"));
  }
}

TEST_CASE("Too few photos, wrong poses and a mask that cuts the object are refused") {
  Shoot shoot;
  CHECK_THROWS_WITH(reconstruct(std::span(shoot.photos).first(3), shoot.panorama),
                    ContainsSubstring("there are 3 photos"));
  CHECK_THROWS_WITH(reconstruct(shoot.photos, Image<Vec3>(64, 64, Vec3::Ones())), ContainsSubstring("twice as wide"));
  SECTION("a camera that faces away") {
    shoot.photos[4].camera.world_from_camera.rotate(Eigen::AngleAxisd(std::numbers::pi, Eigen::Vector3d::UnitX()));
    CHECK_THROWS_WITH(shoot.run(), ContainsSubstring("04.exr: its camera does not face"));
  }
  SECTION("half a mask") {
    std::vector<float>& coverage = shoot.photos[7].coverage.pixels;
    std::fill_n(coverage.begin(), coverage.size() / 2, 0.0f);
    CHECK_THROWS_WITH(shoot.run(), ContainsSubstring("masks disagree") && ContainsSubstring("07.exr"));
  }
}

}  // namespace vrecon::test
